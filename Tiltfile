# Runs every component on the cluster of `make up`, and redeploys one when its files are saved.

CONTEXT = 'kind-windlass'

# Without the explorer, whose module is inside this one.
BITCOIN = ['operators/bitcoin-network/' + part for part in ['internal', 'go.mod', 'go.sum']] + ['apis/bitcoin']

# What each component is built from, besides its chart and operators/kit.
COMPONENTS = {
    'postgresql': ['operators/postgresql', 'apis/database'],
    'bitcoin-network': BITCOIN + ['operators/bitcoin-network/cmd'],
    'explorer': BITCOIN + ['operators/bitcoin-network/explorer', 'apis/explorer'],
    'library': ['operators/library', 'apis/library'],
    'chaos': ['operators/chaos', 'apis/chaos'],
    'webhooks': ['webhooks', 'apis/database', 'apis/bitcoin', 'apis/library', 'apis/chaos'],
}
SHARED = ['operators/kit', 'apis/values', 'deploy/charts/common', 'deploy/images']

if k8s_context() != CONTEXT:
    fail('Tilt deploys only to %s, not to "%s". Run make up, then tilt up --context %s' % (CONTEXT, k8s_context(), CONTEXT))

analytics_settings(enable=False)
version_settings(check_updates=False)
docker_prune_settings(disable=True)
watch_settings(ignore=['**/*_test.go', '**/testdata', '**/*.md'])
# A deploy includes the build, and the first build starts from an empty cache.
update_settings(max_parallel_updates=2, k8s_upsert_timeout_secs=1200)

# The same script and Helm releases as `make up`, so that each can follow the other.
for component, sources in COMPONENTS.items():
    k8s_custom_deploy(
        component,
        apply_cmd=['tools/tilt-apply', component],
        apply_env={'CONTEXT': CONTEXT},
        delete_cmd=['tools/undeploy', component],
        delete_env={'CONTEXT': CONTEXT},
        deps=sources + SHARED + ['deploy/charts/' + component],
    )
    k8s_resource(component, labels=['components'])

local_resource(
    'dev-s3',
    cmd=['tools/dev-s3'],
    deps=['deploy/dev-s3.yaml'],
    allow_parallel=True,
    labels=['components'],
)

local_resource(
    'generate',
    cmd=['tools/generate'],
    deps=['apis'],
    ignore=['**/zz_generated.*'],
    auto_init=False,
    labels=['tasks'],
)

# e2e applies its own copies.
local_resource(
    'samples',
    cmd=['tools/samples'],
    deps=['deploy/samples'],
    resource_deps=COMPONENTS.keys(),
    auto_init=config.tilt_subcommand == 'up',
    allow_parallel=True,
    labels=['tasks'],
)
