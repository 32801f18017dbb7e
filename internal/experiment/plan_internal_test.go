package experiment

import (
	"testing"

	"github.com/starling-fl/starling/internal/config"
)

// planOf is for the tests inside the package, which cannot reach the others' mustPrepare.
func planOf(t *testing.T, file string, set ...string) *Plan {
	t.Helper()
	c, err := config.Load(file, set, nil)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Prepare(t.Context(), c, Env{Registry: NewRegistry()})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
