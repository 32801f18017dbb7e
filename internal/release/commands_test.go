//go:build full

package release_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/cli"
)

// beSim makes the test binary act as sim, which saves linking one.
const beSim = "STARLING_TEST_BE_SIM"

func TestMain(m *testing.M) {
	if os.Getenv(beSim) != "" {
		cli.Main(starling.NewRegistry())
	}
	m.Run()
}

func sim(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, args...)
	command.Env = append(os.Environ(), beSim+"=1")
	return command
}

func simOutput(t *testing.T, args ...string) string {
	output, err := sim(t, args...).Output()
	if err != nil {
		t.Fatalf("sim %s: %v", args, err)
	}
	return string(output)
}

func TestCommandsAndFlagsOnlyGrow(t *testing.T) {
	const file = "testdata/commands.txt"
	checkGrowth(t, file, readLines(t, file), describeCommands(nil, func(path []string) string {
		return simOutput(t, slices.Concat(path, []string{"--help"})...)
	}))
}

var (
	commandList = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[\w-]+)( \S+)?  .*?(?:\(default ([^)]*)\))?$`)
)

// describeCommands lists a command's flags and all that is below it, as its help shows them.
func describeCommands(path []string, help func(path []string) string) []string {
	name, text := strings.TrimSpace("sim "+strings.Join(path, " ")), help(path)
	facts := []string{name}
	for _, match := range flagLine.FindAllStringSubmatch(text, -1) {
		short, long, value, preset := match[1], match[2], match[3], match[4]
		fact := name + " " + long
		if short != "" {
			facts = append(facts, fact+" is also "+short)
		}
		if value != "" {
			fact += " VALUE"
		}
		if preset != "" {
			fact += " defaults to " + preset
		}
		facts = append(facts, fact)
	}
	if list := commandList.FindStringSubmatch(text); list != nil {
		for line := range strings.Lines(list[1]) {
			facts = append(facts, describeCommands(slices.Concat(path, strings.Fields(line)[:1]), help)...)
		}
	}
	return facts
}

func TestTheCommandCheckTellsBreaksFromGrowth(t *testing.T) {
	pages := []string{
		"Usage:\n\nAvailable Commands:\n  bench  Measure\n\nFlags:\n  -o, --out DIR   write there (default: anywhere)\n",
		"Flags:\n      --json            print JSON\n      --seconds float   how long (default 3)\n",
	}
	describe := func(old, replacement string) []string {
		return describeCommands(nil, func(path []string) string { return strings.Replace(pages[len(path)], old, replacement, 1) })
	}
	for edit, breaks := range map[[2]string]bool{
		{"bench", "speed"}: true, {"-o,", "   "}: true, {"--json ", "--json FILE"}: true, {"--seconds", "--time"}: true, {"3", "4"}: true,
		{"DIR", "FOLDER"}: false, {"    --json", "-j, --json"}: false, {"anywhere", "somewhere"}: false,
	} {
		if lost := lacking(describe("", ""), describe(edit[0], edit[1])); (len(lost) > 0) != breaks {
			t.Errorf("%q lost %q", edit, lost)
		}
	}
}
