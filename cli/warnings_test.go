package cli

import (
	"os"
	"testing"
)

func TestARunThatNeverTrainedSaysSoEverywhere(t *testing.T) {
	workspace(t)
	const flags, want = "-c tiny.yaml --set algorithm=fedavg --set network.latency=1s ", "nobody ever trained"
	stdout, stderr := sim(t, exitDone, flags+"--set network.deadline=1ms -o a")
	contains(t, stdout, "WARNING", want, "network.deadline")
	contains(t, stderr, "warning: nobody trained in round 1")
	for _, file := range []string{"a/summary.json", "a/report.html"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(text), want)
	}
	_, stderr = sim(t, exitDone, flags+"--set sweep.network.deadline=[1ms,9s] -o both")
	contains(t, stderr, "1ms, seed 1, "+want)
}
