package integration

import (
	"testing"

	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/connect"
)

func TestASessionHasOnlyTheRightsOfItsRole(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	pg := f.waitReady()
	primary, err := connect.Find(t.Context(), cluster, pg)
	f.must(err)
	login, err := connect.AppLogin(t.Context(), cluster, pg)
	f.must(err)
	user, err := primary.As(t.Context(), reach.Direct, login, "app")
	f.must(err)
	defer user.Close()
	operator, err := primary.AsOperator(t.Context(), reach.Direct, "app")
	f.must(err)
	defer operator.Close()
	for session, want := range map[*connect.Session]string{user: "app app off", operator: "windlass_operator app on"} {
		var got string
		f.must(session.QueryRow(t.Context(), "SELECT concat_ws(' ', session_user, current_database(), current_setting('is_superuser'))").Scan(&got))
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	_, err = primary.As(t.Context(), reach.Direct, connect.Login{User: "app", Password: "wrong"}, "app")
	f.must(refusal(err, "password authentication failed"))
}
