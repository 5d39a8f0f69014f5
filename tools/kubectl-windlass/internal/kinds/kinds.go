// Package kinds lists the kinds that the plugin reads, so that no call needs discovery.
package kinds

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

// Kind is a namespaced kind, and its names.
type Kind struct {
	schema.GroupVersionKind
	Plural, Short string
}

// Windlass's kinds.
var (
	Postgresql      = Kind{databasev1.GroupVersion.WithKind("Postgresql"), "postgresqls", "pg"}
	Backup          = Kind{databasev1.GroupVersion.WithKind("Backup"), "backups", "pgbackup"}
	RestoreDrill    = Kind{databasev1.GroupVersion.WithKind("RestoreDrill"), "restoredrills", "drill"}
	Pooler          = Kind{databasev1.GroupVersion.WithKind("Pooler"), "poolers", ""}
	Database        = Kind{databasev1.GroupVersion.WithKind("Database"), "databases", "pgdb"}
	DatabaseRole    = Kind{databasev1.GroupVersion.WithKind("DatabaseRole"), "databaseroles", "pgrole"}
	Migration       = Kind{databasev1.GroupVersion.WithKind("Migration"), "migrations", ""}
	BitcoinNetwork  = Kind{bitcoinv1.GroupVersion.WithKind("BitcoinNetwork"), "bitcoinnetworks", "btcnet"}
	BitcoinScenario = Kind{bitcoinv1.GroupVersion.WithKind("BitcoinScenario"), "bitcoinscenarios", "btcscenario"}
	Book            = Kind{libraryv2.GroupVersion.WithKind("Book"), "books", ""}
	Loan            = Kind{libraryv1.GroupVersion.WithKind("Loan"), "loans", ""}
	Greeting        = Kind{libraryv1.GroupVersion.WithKind("Greeting"), "greetings", ""}
	Monkey          = Kind{chaosv1.GroupVersion.WithKind("Monkey"), "monkeys", ""}

	// Windlass holds them in the order in which they are shown.
	Windlass = []Kind{
		Postgresql, Backup, RestoreDrill, Pooler, Database, DatabaseRole, Migration,
		BitcoinNetwork, BitcoinScenario, Book, Loan, Greeting, Monkey,
	}
)

// Kubernetes' own kinds.
var (
	Pod           = Kind{corev1.SchemeGroupVersion.WithKind("Pod"), "pods", ""}
	Secret        = Kind{corev1.SchemeGroupVersion.WithKind("Secret"), "secrets", ""}
	Event         = Kind{corev1.SchemeGroupVersion.WithKind("Event"), "events", ""}
	Service       = Kind{corev1.SchemeGroupVersion.WithKind("Service"), "services", ""}
	ConfigMap     = Kind{corev1.SchemeGroupVersion.WithKind("ConfigMap"), "configmaps", ""}
	Claim         = Kind{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), "persistentvolumeclaims", ""}
	Deployment    = Kind{appsv1.SchemeGroupVersion.WithKind("Deployment"), "deployments", ""}
	EndpointSlice = Kind{discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), "endpointslices", ""}
	Budget        = Kind{policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), "poddisruptionbudgets", ""}

	all = append([]Kind{Pod, Secret, Event, Service, ConfigMap, Claim, Deployment, EndpointSlice, Budget}, Windlass...)
)

// Scheme holds the types of all these kinds.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, discoveryv1.AddToScheme, policyv1.AddToScheme, authorizationv1.AddToScheme,
		databasev1.AddToScheme, bitcoinv1.AddToScheme, libraryv1.AddToScheme, libraryv2.AddToScheme, chaosv1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(scheme))
	return scheme
}()

// Mapper stands in for discovery.
func Mapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range all {
		resource := kind.GroupVersion().WithResource(kind.Plural)
		mapper.AddSpecific(kind.GroupVersionKind, resource, resource, meta.RESTScopeNamespace)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	return mapper
}

// Of returns an object's kind. Typed clients leave that field of the object empty.
func Of(object client.Object) Kind {
	name := reflect.TypeOf(object).Elem().Name()
	for _, kind := range all {
		if kind.Kind == name {
			return kind
		}
	}
	panic("the kind " + name + " is not listed")
}

// NewList returns an empty list of the kind.
func (k Kind) NewList() client.ObjectList {
	list, err := Scheme.New(k.GroupVersion().WithKind(k.Kind + "List"))
	utilruntime.Must(err)
	return list.(client.ObjectList)
}

// Dependents returns the kinds whose objects name one of this kind.
func (k Kind) Dependents() []Kind {
	switch k {
	case Postgresql:
		return []Kind{Backup, RestoreDrill, Pooler, Database, DatabaseRole, Migration}
	case BitcoinNetwork:
		return []Kind{BitcoinScenario}
	}
	return nil
}
