package contract

// UpgradeKey is the key of the state ConfigMap that holds an Upgrade. It is kept with the volumes, like the record.
const UpgradeKey = "upgrade"

// SettingsVariable gives the upgrade's pod its Settings, without a verifier.
const SettingsVariable = "WINDLASS_SETTINGS"

// Upgrade is how far a major upgrade has got.
type Upgrade struct {
	To    int32        `json:"to"`
	Phase UpgradePhase `json:"phase"`
	// Image is the one that was checked. The upgrade ends on it, whatever the spec says by then.
	Image string `json:"image,omitempty"`
	// StoppedAt is the Unix time at which the server was told to stop.
	StoppedAt int64 `json:"stoppedAt,omitempty"`
	// FirstPod is the UID of the first pod that was given the volume. Until that has started, the data is untouched.
	FirstPod string `json:"firstPod,omitempty"`
	// Failure is why the attempt for one generation of the spec failed.
	Failure    string `json:"failure,omitempty"`
	Generation int64  `json:"generation,omitempty"`
}

// UpgradePhase is a step of an upgrade. The check of the images comes before them all, and leaves no trace.
type UpgradePhase string

// The phases.
const (
	// UpgradeOffline has no instance running. Once the upgrade's pod has started, only its result ends it.
	UpgradeOffline UpgradePhase = "offline"
	// UpgradeDone lasts until a primary runs on the new image.
	UpgradeDone   UpgradePhase = "done"
	UpgradeFailed UpgradePhase = "failed"
)

// UpgradeResult is the termination message of the upgrade's pod. After a failure, the old data is as it was.
type UpgradeResult struct {
	Failure string `json:"failure,omitempty"`
	// SystemID identifies the upgraded data.
	SystemID string `json:"systemID,omitempty"`
}
