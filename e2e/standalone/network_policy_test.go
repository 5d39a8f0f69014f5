package standalone

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

// assertNetworkPolicies works out from the policies who may reach which port of the real pods.
// It sends no traffic, since not every cluster that runs this enforces them.
func (r release) assertNetworkPolicies(s *harness.Scope) {
	var policies []networkingv1.NetworkPolicy
	for _, component := range components {
		values := "networkPolicy.enabled=true"
		if component == "postgresql" || component == "bitcoin-network" {
			// With no clients, a rule for Windlass's own pods cannot hide behind theirs.
			values += ",networkPolicy.namespaces={" + s.Namespace + "},networkPolicy.clientsFrom[0].podSelector.matchLabels.app=client"
		}
		rendered := r.run(s, "helm", "template", component, chartOf(component), "--namespace", harness.SystemNamespace, "--set", values)
		policies = append(policies, decodeAll[networkingv1.NetworkPolicy](s, rendered, "NetworkPolicy")...)
	}
	for _, policy := range policies {
		s.Must(s.Client.Create(s.Context(), &policy, client.DryRunAll))
	}

	system := s.In(harness.SystemNamespace)
	callers := map[string]*corev1.Pod{
		"server": readyPod(s, "mydb-pg-1"), "pooler": readyPod(s, "mydb-pool"), "node": readyPod(s, "my-network-btc-0"),
		"client":     {ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Labels: map[string]string{"app": "client"}}},
		"stranger":   {ObjectMeta: metav1.ObjectMeta{Namespace: "other", Labels: map[string]string{"app": "client"}}},
		"prometheus": {ObjectMeta: metav1.ObjectMeta{Namespace: "monitoring"}},
	}
	for _, component := range components {
		callers[component] = readyPod(system, component)
	}
	everyone := slices.Sorted(maps.Keys(callers))
	// The kubelet's probes need no rule.
	want := map[string]map[string][]string{
		"server": {"postgresql": {"client", "pooler", "postgresql", "server"}, "agent": {"pooler", "postgresql", "server"}},
		"pooler": {"postgresql": {"client", "postgresql"}},
		"node":   {"rpc": {"bitcoin-network", "client", "explorer"}, "p2p": {"client", "node"}},
	}
	for _, component := range components {
		want[component] = map[string][]string{"metrics": {"prometheus"}, "https": everyone}
	}
	for target, ports := range want {
		for _, port := range callers[target].Spec.Containers[0].Ports {
			got := slices.DeleteFunc(slices.Clone(everyone), func(caller string) bool {
				return !admits(s, policies, callers[caller], callers[target], port.ContainerPort)
			})
			if !slices.Equal(got, ports[port.Name]) {
				s.Errorf("the port %s of %s admits %v, want %v", port.Name, target, got, ports[port.Name])
			}
		}
	}
}

// admits follows Kubernetes' rules for ingress by selectors and port numbers.
func admits(s *harness.Scope, policies []networkingv1.NetworkPolicy, from, to *corev1.Pod, port int32) bool {
	matches := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		s.Must(err)
		return parsed.Matches(set)
	}
	isCaller := func(peer networkingv1.NetworkPolicyPeer) bool {
		inNamespace := from.Namespace == to.Namespace
		if peer.NamespaceSelector != nil {
			inNamespace = matches(peer.NamespaceSelector, labels.Set{corev1.LabelMetadataName: from.Namespace})
		}
		return inNamespace && (peer.PodSelector == nil || matches(peer.PodSelector, from.Labels))
	}
	isPort := func(listed networkingv1.NetworkPolicyPort) bool { return listed.Port.IntVal == port }
	isolated := false
	for _, policy := range policies {
		if policy.Namespace != to.Namespace || !matches(&policy.Spec.PodSelector, to.Labels) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			if (len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, isPort)) && (len(rule.From) == 0 || slices.ContainsFunc(rule.From, isCaller)) {
				return true
			}
		}
	}
	return !isolated
}
