package controller

import (
	"cmp"
	"context"
	"slices"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// scale tells the agents which instances are wanted. They change the voters and the quorum, at their own pace.
func (r *reconciler) scale(ctx context.Context, s *server) error {
	if len(s.Record.Wanted) == int(s.Spec.Instances) || s.awaitingProbes {
		return nil
	}
	wanted := chooseInstances(int(s.Spec.Instances), func(number int) []bool {
		i := s.instance(number)
		return []bool{s.Record.Primary.Instance == number, s.wanted(i), s.healthy(i), s.Record.Involves(number), i.claim == nil}
	})
	_, err := r.editRecord(ctx, s, func(record *protocol.Record) { record.Wanted = wanted })
	return err
}

// chooseInstances returns the count best instance numbers. The first merit weighs most, and lower numbers win ties.
func chooseInstances(count int, merits func(number int) []bool) []int {
	var numbers []int
	for number := 1; number <= databasev1.MaxInstances; number++ {
		numbers = append(numbers, number)
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(protocol.Rank(merits(b)...), protocol.Rank(merits(a)...)) })
	return slices.Sorted(slices.Values(numbers[:count]))
}
