package cli

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

// The mirror and the imported folder hold mnist-mini, which has MNIST's file
// names but not its checksums. The data package tests the fetches that succeed.
func TestDataCommand(t *testing.T) {
	const mini = "../data/mnist-mini"
	cache := t.TempDir()
	t.Setenv("STARLING_CACHE", cache)
	mirror := httptest.NewServer(http.FileServer(http.Dir(mini)))
	defer mirror.Close()

	_, stderr := sim(t, exitFailed, "data fetch MNIST --mirror "+mirror.URL)
	contains(t, stderr, "Fetching "+mirror.URL, "wrong checksum", "t10k-labels-idx1-ubyte.gz in "+filepath.Join(cache, "mnist"))
	_, stderr = sim(t, exitBadInput, "data fetch mnst --mirror "+mirror.URL)
	contains(t, stderr, `"mnst"`, "fashion-mnist")
	_, stderr = sim(t, exitBadInput, "data fetch mnist --mirror "+mini)
	contains(t, stderr, "not an http or https address")
	_, stderr = sim(t, exitBadInput, "data import mnist "+mini)
	contains(t, stderr, "train-images-idx3-ubyte.gz: wrong checksum")
	sim(t, exitBadInput, "data lsit")

	for _, line := range []string{"data", "data list"} {
		stdout, _ := sim(t, exitDone, line)
		contains(t, stdout, "built in", "cifar100", "not fetched (55 MB)")
	}
}
