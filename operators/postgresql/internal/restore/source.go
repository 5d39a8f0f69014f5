package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/contract"
)

// source is a history and what it holds.
type source struct {
	archive.History
	head    archive.Head
	catalog archive.Catalog
}

func readSource(ctx context.Context, history archive.History) (s source, err error) {
	s.History = history
	if s.head, err = history.Head(ctx); err == nil {
		s.catalog, err = history.Catalog(ctx, archive.Catalog{})
	}
	return s, err
}

// chooseSource never guesses: after a restore, the same URL holds both the old server's past and the new one's.
func chooseSource(ctx context.Context, folder archive.Folder, request contract.Restore) (source, error) {
	histories, err := folder.Histories(ctx)
	if err != nil {
		return source{}, err
	}
	if len(histories) == 0 {
		return source{}, fmt.Errorf("%s holds no archive; check restore.source", request.Repository.URL)
	}
	for _, history := range histories {
		if history.ID == request.History || request.History == "" && len(histories) == 1 {
			return readSource(ctx, history)
		}
	}
	var choices []string
	for _, history := range slices.Backward(histories) {
		s, err := readSource(ctx, history)
		if err != nil {
			choices = append(choices, fmt.Sprintf("%s (%v)", history.ID, err))
			continue
		}
		if _, holds := s.catalog.Find(request.Backup); holds && request.History == "" {
			return s, nil
		}
		choices = append(choices, fmt.Sprintf("%q (server %s, %s)", history.ID, s.head.Server, s.times()))
	}
	return source{}, fmt.Errorf("set restore.history to one of the histories that %s holds: %s", request.Repository.URL, strings.Join(choices, "; "))
}

// checkNewest fails if a later backup has lost its description, since it may be the one that a name stands for.
func (s source) checkNewest(ctx context.Context, chosen archive.Backup) error {
	for id, fault := range s.catalog.Faults {
		if id < chosen.ID {
			continue
		}
		if finished, err := s.HasManifest(ctx, id); err != nil {
			return err
		} else if finished {
			return fmt.Errorf("%w, and may be that of a later backup of this name; to restore the earlier one, give its id, %s", fault, chosen.ID)
		}
	}
	return nil
}

func (s source) windows() []archive.Window { return s.head.Windows(s.catalog.Backups) }

// times lists the newest windows.
func (s source) times() string {
	windows := s.windows()
	if len(windows) == 0 {
		return "no complete backup"
	}
	var texts []string
	for _, window := range windows[max(0, len(windows)-3):] {
		texts = append(texts, window.From().Format(time.RFC3339Nano)+" to "+window.Until.Format(time.RFC3339Nano))
	}
	return strings.Join(texts, " and ")
}

func (s source) describe() string {
	if len(s.windows()) > 0 {
		return "The window that can be restored is " + s.times()
	}
	if ids := slices.Sorted(maps.Keys(s.catalog.Faults)); len(ids) > 0 {
		return "The archive has no complete backup: " + s.catalog.Faults[ids[len(ids)-1]].Error()
	}
	return "The archive has no complete backup"
}
