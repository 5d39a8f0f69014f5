package v1

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// EnabledLabel must be "true" on a namespace for a Monkey to act in it.
const EnabledLabel = "chaos.windlass.dev/enabled"

// Monkey evicts random pods of its own namespace, once or on a schedule, and times their workloads' recovery.
// The namespace must be labelled chaos.windlass.dev/enabled=true, and you must be allowed to evict pods in it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=monkeys,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Count",type=integer,JSONPath=`.spec.count`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Last run",type=date,JSONPath=`.status.lastRun.at`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Selector",type=string,JSONPath=`.spec.selector`,priority=1
type Monkey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which pods are evicted, and when.
	// +required
	Spec MonkeySpec `json:"spec"`

	// status is what the last run did.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status MonkeyStatus `json:"status,omitzero"`
}

// MonkeyList is a list of Monkey objects.
// +kubebuilder:object:root=true
type MonkeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Monkey `json:"items"`
}

// MonkeySpec says which pods are evicted, and when.
type MonkeySpec struct {
	// count is how many pods a run evicts, from 1 to 500, or all that match if they are fewer.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	Count int32 `json:"count,omitempty"`

	// selector is a label selector as kubectl takes it, such as "app=shop,tier in (web,api)". It cannot be empty.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`(self + ',').matches(r'^(\s*(!\s*[[:alnum:]][\w./-]*|[[:alnum:]][\w./-]*(\s*(==?|!=)\s*([[:alnum:]][\w.-]*)?|\s*[<>]\s*\d+|\s+(not)?in\s*\([\w.,\s-]*\))?)\s*,)+$')`,message="give a label selector that is not empty, such as app=shop or 'tier in (web,api)'"
	Selector string `json:"selector"`

	// schedule is five cron fields, such as "*/15 9-17 * * mon-fri". Without one, the Monkey runs once.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(@[[:alpha:]]+|\S+(\s+\S+){4})\s*$')`,message="give five fields: minute, hour, day, month and weekday; or remove the schedule to run once"
	Schedule string `json:"schedule,omitempty"`

	// timeZone is that of the schedule, such as Europe/Paris. Default: UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// dryRun chooses victims and asks their disruption budgets, but evicts none.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// suspend holds every run back. Scheduled runs that fall meanwhile are not made up for.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// ParseSelector refuses an empty selector, which would match every pod.
func (s *MonkeySpec) ParseSelector() (labels.Selector, error) {
	selector, err := labels.Parse(s.Selector)
	if err != nil {
		return nil, fmt.Errorf("%w; write it as for kubectl --selector", err)
	}
	if selector.Empty() {
		return nil, errors.New("it would match every pod; name a label")
	}
	return selector, nil
}

// MonkeyStatus is what the last run did.
type MonkeyStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, which is false while the Monkey cannot act, or waits for a workload to recover.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// lastRun is the run that victims are of.
	// +optional
	LastRun *Run `json:"lastRun,omitempty"`

	// nextRunAt is the schedule's next time. It is absent while the Monkey is suspended or cannot act.
	// +optional
	NextRunAt *metav1.Time `json:"nextRunAt,omitempty"`

	// victims are the pods that the last run chose.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	Victims []Victim `json:"victims,omitempty"`
}

// Run is one strike.
type Run struct {
	// number counts the runs, from 1.
	Number int64 `json:"number"`
	// at is when it started.
	At metav1.MicroTime `json:"at"`
	// generation is that of the spec that it followed.
	Generation int64 `json:"generation"`
	// dryRun is true if it evicted nothing on purpose.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// Outcome is what became of a victim.
// +kubebuilder:validation:Enum=Chosen;Evicted;DryRun;Refused;Spared
type Outcome string

// The outcomes.
const (
	Chosen  Outcome = "Chosen"
	Evicted Outcome = "Evicted"
	DryRun  Outcome = "DryRun"
	Refused Outcome = "Refused"
	Spared  Outcome = "Spared"
)

// Victim is a pod that a run chose.
type Victim struct {
	// name is the pod's name.
	Name string `json:"name"`
	// uid tells the pod from a successor of that name.
	UID types.UID `json:"uid"`
	// outcome is Chosen at first, then Evicted, DryRun, Refused by a disruption budget, or Spared for another cause.
	Outcome Outcome `json:"outcome"`
	// message gives the cause of a refusal, or says that the workload did not recover.
	// +optional
	Message string `json:"message,omitempty"`
	// workload is the pod's controller, if it has one.
	// +optional
	Workload *Workload `json:"workload,omitempty"`
	// recoveredAfter is the time from the run's start until the workload had as many ready pods as before.
	// +optional
	RecoveredAfter *metav1.Duration `json:"recoveredAfter,omitempty"`
}

// Workload is the controller of some pods.
type Workload struct {
	// kind is its kind, such as ReplicaSet.
	Kind string `json:"kind"`
	// name is its name.
	Name string `json:"name"`
	// uid is its UID.
	UID types.UID `json:"uid"`
	// readyPods is how many of its pods were ready before the run.
	ReadyPods int32 `json:"readyPods"`
}
