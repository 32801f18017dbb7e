package runfolder

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// TestFullDisk limits the size of files, in a process of its own since the limit is the whole process's.
func TestFullDisk(t *testing.T) {
	if os.Getenv("LIMIT_FILES") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		child.Env = append(os.Environ(), "LIMIT_FILES=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	f := uninterrupted(t, 2)
	before := snapshot(t, f.Dir())
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(len(before[RoundsFile]) + 5), Max: limit.Max}))
	w, err := f.BeginCheckpoint(2)
	must(t, err)
	for what, err := range map[string]error{
		"a checkpoint": errors.Join(w.Add(make([]byte, 1000)), w.Commit(nil)),
		"a round":      f.Append(sampleRound(3)),
		"the summary":  f.WriteSummary(NewSummary()),
	} {
		if !errors.Is(err, syscall.EFBIG) {
			t.Errorf("writing %s gave %v", what, err)
		}
	}
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if got := snapshot(t, f.Dir()); !maps.Equal(got, before) {
		t.Errorf("failed writes left %q", got)
	}
	must(t, resume(f, 4))
	if !maps.Equal(snapshot(t, f.Dir()), snapshot(t, uninterrupted(t, 4).Dir())) {
		t.Error("the run did not recover once there was room")
	}
}
