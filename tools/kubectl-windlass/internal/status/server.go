package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

func serverFacts(pg *databasev1.Postgresql) string {
	facts := []string{"PostgreSQL " + pg.Status.Version}
	if pg.Status.Size != nil {
		facts = append(facts, size(pg.Status.Size.Value()))
	}
	if pg.Status.Connections != nil {
		facts = append(facts, Count(*pg.Status.Connections, "connection"))
	}
	return strings.Join(facts, ", ")
}

// BackupFacts describes a Backup's last success and next run.
func BackupFacts(backup *databasev1.Backup) string {
	var facts []string
	if last := backup.Status.LastSuccess; last != nil {
		facts = append(facts, fmt.Sprintf("%s backup %s, %s in %s", last.Type, last.ID, size(last.Size.Value()), last.Duration.Round(100*time.Millisecond)))
	}
	if next := backup.Status.NextRunAt; next != nil {
		facts = append(facts, "next at "+Moment(next.Time))
	}
	return strings.Join(facts, "; ")
}

// splitInstances returns the primary, if there is one, and the rest. A deposed primary may still claim the role.
func splitInstances(pg *databasev1.Postgresql) (primary *databasev1.InstanceStatus, others []databasev1.InstanceStatus) {
	instances := pg.Status.Instances
	index := slices.IndexFunc(instances, func(instance databasev1.InstanceStatus) bool {
		if active := pg.Status.Active; active != nil {
			return instance.Name == active.Name
		}
		return instance.Role == databasev1.RolePrimary
	})
	if index < 0 {
		return nil, instances
	}
	return &instances[index], slices.Delete(slices.Clone(instances), index, index+1)
}

func replicationTree(pg *databasev1.Postgresql) (tree terminal.Table) {
	add := func(prefix string, instance databasev1.InstanceStatus) {
		progress := lag(instance)
		if progress == "" && instance.Timeline > 0 {
			progress = fmt.Sprint("timeline ", instance.Timeline)
		}
		tree.Add(prefix+instance.Name, mark(instance.Healthy)+" "+cmp.Or(string(instance.Role), "down"), progress, instance.LSN, instance.Node, instance.Message)
	}
	primary, others := splitInstances(pg)
	if primary != nil {
		add("", *primary)
	} else if len(others) > 0 {
		tree.Add("no primary")
	}
	for i, instance := range others {
		add(branch(i, len(others)), instance)
	}
	return tree
}

func lag(instance databasev1.InstanceStatus) string {
	if instance.LagBytes == nil {
		return ""
	}
	return "lag " + size(*instance.LagBytes)
}

func serverDetails(pg *databasev1.Postgresql) (details terminal.Table) {
	if synchronous := meta.FindStatusCondition(pg.Status.Conditions, databasev1.ConditionSynchronous); synchronous != nil {
		details.Add("Commits", synchronous.Message)
	}
	if restore := pg.Status.Restore; restore != nil && restore.Time != nil {
		details.Add("Restored to", Moment(restore.Time.Time))
	}
	archive := pg.Status.Archive
	if archive == nil {
		details.Add("Restore window", "none: the server is not being backed up")
		return details
	}
	state := folder(archive.Destination)
	if archiving := meta.FindStatusCondition(pg.Status.Conditions, databasev1.ConditionArchiving); archiving != nil {
		works := archiving.Status == metav1.ConditionTrue
		if state = mark(works) + " " + state; !works {
			state += ": " + archiving.Message
		}
	}
	if archive.Unarchived != nil && archive.Room != nil {
		state += fmt.Sprintf(" (%s wait, %s of room)", size(archive.Unarchived.Value()), size(archive.Room.Value()))
	}
	details.Add("Archive", state)
	details.Add("Restore window", window(archive))
	return details
}

// window rounds inwards, so that both ends can be restored to as they are shown.
func window(archive *databasev1.ArchiveStatus) string {
	if archive.Window == nil {
		return "none until a backup is complete"
	}
	from, to := archive.Window.From.Add(time.Second-1).Truncate(time.Second), archive.Window.To.Truncate(time.Second)
	if from.After(to) {
		return archive.Window.From.UTC().Format(time.RFC3339Nano) + " to " + archive.Window.To.UTC().Format(time.RFC3339Nano)
	}
	return Moment(from) + " to " + Moment(to)
}

func folder(destination databasev1.Destination) string {
	path, _, _ := strings.Cut(string(destination), "?")
	return path
}
