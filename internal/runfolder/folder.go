// Package runfolder writes and reads the folder that holds one run: its config,
// tables, summary, model and checkpoints.
//
// A process may be killed at any moment. Whole files appear by rename. Tables
// only grow, and each checkpoint notes how long they were at the end of its
// round, so Open, LatestCheckpoint and Rewind bring any folder back to a cut
// with no row lost or doubled. A failed write is an error, never a short file.
// docs/results.md and docs/checkpoints.md give the formats.
package runfolder

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/starling-fl/starling/data"
)

// Folder is a run folder that this process holds. It is safe for concurrent use.
type Folder struct {
	dir   string
	setup setupFile

	mu      sync.Mutex
	release func() error // nil once closed
	rewound bool         // whether the tables' marks match their files
	round   int          // the last one appended
	tables  []*table     // in the order of tableFiles
	pending []*CheckpointWriter
}

// setupFile is setup.json.
type setupFile struct {
	FormatVersion int `json:"format_version"`
	Setup
	Columns Columns `json:"columns"`
}

func newFolder(dir string, setup setupFile, release func() error) *Folder {
	f := &Folder{dir: dir, setup: setup, release: release}
	for _, name := range tableFiles {
		f.tables = append(f.tables, &table{path: f.path(name)})
	}
	return f
}

// Open takes hold of an existing run folder, to resume it. It refuses a folder
// that a live run holds or a newer release wrote, and changes nothing. Call
// Rewind before appending.
func Open(dir string) (*Folder, error) {
	setup, err := readSetup(dir)
	if err != nil {
		return nil, err
	}
	// Rewind replaces the summary, so only a newer one is in our way.
	if _, err := readSummary(dir); errors.Is(err, errNewer) {
		return nil, err
	}
	release, err := Lock(dir)
	if err != nil {
		return nil, err
	}
	return newFolder(dir, setup, release), nil
}

// Dir returns the folder's path.
func (f *Folder) Dir() string { return f.dir }

// Setup returns what the folder was created with.
func (f *Folder) Setup() Setup { return f.setup.Setup }

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

// Append adds a round's rows to the tables and hands them to the operating
// system. After an error, the tables are as they were before.
func (f *Folder) Append(r Round) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.checkWritable(); err != nil {
		return err
	}
	if r.Round <= f.round {
		return fmt.Errorf("%s: round %d cannot follow round %d", f.dir, r.Round, f.round)
	}
	before := f.marks()
	for _, t := range f.tables {
		if err := t.append(tableRows(filepath.Base(t.path), r, f.setup.Columns)); err != nil {
			f.rewound = f.cutTables(before) == nil
			return fmt.Errorf("saving round %d: %w", r.Round, err)
		}
	}
	f.round = r.Round
	for _, w := range f.pending {
		if w.round == r.Round {
			w.marks = f.marks()
		}
	}
	return nil
}

func (f *Folder) checkWritable() error {
	if f.release == nil {
		return fmt.Errorf("%s: %w", f.dir, os.ErrClosed)
	}
	if !f.rewound {
		return fmt.Errorf("%s must be rewound before it is written to", f.dir)
	}
	return nil
}

func (f *Folder) marks() map[string]mark {
	marks := make(map[string]mark)
	for _, t := range f.tables {
		marks[filepath.Base(t.path)] = t.mark
	}
	return marks
}

// cutTables goes backwards, so that rounds.csv never names a round whose other rows are gone.
func (f *Folder) cutTables(marks map[string]mark) error {
	for _, t := range slices.Backward(f.tables) {
		if err := t.cut(marks[filepath.Base(t.path)]); err != nil {
			return err
		}
	}
	return nil
}

// Rewind takes the folder back to the end of c's round, or to the start if c is
// nil. It cuts the tables, aborts the checkpoints under way, and removes the
// summary, the model, the report and later checkpoints.
func (f *Folder) Rewind(c *Checkpoint) error {
	f.abortPending()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.release == nil {
		return fmt.Errorf("%s: %w", f.dir, os.ErrClosed)
	}
	if c == nil {
		c = &Checkpoint{}
	}
	f.rewound = false
	// Whatever vouches for the later rows goes before they do.
	for _, name := range []string{SummaryFile, ModelFile, ReportFile} {
		if err := errors.Join(removeIfThere(f.path(name)), removeIfThere(f.path(name+partialSuffix))); err != nil {
			return err
		}
	}
	if err := errors.Join(f.removeModels(), f.removeCheckpointsAfter(c.Round)); err != nil {
		return err
	}
	f.pruneCheckpoints() // a kill may have come between a commit and its pruning
	if err := f.cutTables(c.tables); err != nil {
		return err
	}
	for _, t := range f.tables {
		if name := filepath.Base(t.path); t.mark.Length == 0 && name != ExclusionsFile {
			if err := t.append(tableHeader(name, f.setup.Columns), nil); err != nil {
				return err
			}
		}
	}
	f.round, f.rewound = c.Round, true
	return nil
}

// removeModels leaves whatever else a user has put in their folder.
func (f *Folder) removeModels() (err error) {
	entries, _ := os.ReadDir(f.path(ModelsDir)) // most runs have none
	for _, entry := range entries {
		if ownModel.MatchString(entry.Name()) {
			err = errors.Join(err, removeIfThere(filepath.Join(f.path(ModelsDir), entry.Name())))
		}
	}
	return err
}

var ownModel = regexp.MustCompile(`^(server-\d+|global)\.safetensors`)

// WriteModel replaces model.safetensors with what write produces.
func (f *Folder) WriteModel(write func(io.Writer) error) error {
	return WriteFile(f.path(ModelFile), write)
}

// WriteModelOf is WriteModel for one of the models in the folder models.
func (f *Folder) WriteModelOf(owner string, write func(io.Writer) error) error {
	if err := os.MkdirAll(f.path(ModelsDir), 0o777); err != nil {
		return err
	}
	return WriteFile(filepath.Join(f.path(ModelsDir), owner+".safetensors"), write)
}

// WriteInputs writes inputs.json, if the model's inputs are scaled.
func (f *Folder) WriteInputs(inputs []data.Input) error {
	if inputs == nil {
		return nil
	}
	return writeJSON(f.path(InputsFile), inputs)
}

// WriteVocabulary writes vocabulary.json, if the model's ids stand for text.
func (f *Folder) WriteVocabulary(tokens []string) error {
	if tokens == nil {
		return nil
	}
	return writeJSON(f.path(VocabularyFile), tokens)
}

// WriteConfig replaces config.yaml, and gives Setup its Config if it has none.
func (f *Folder) WriteConfig(config []byte) error {
	if f.setup.Config == "" {
		f.setup.Config = string(config)
		if err := writeJSON(f.path(SetupFile), f.setup); err != nil {
			return err
		}
	}
	return writeBytes(f.path(ConfigFile), config)
}

// WriteSummary replaces summary.json, once the rows that it sums up are on the disk.
func (f *Folder) WriteSummary(s Summary) error {
	if err := f.syncTables(); err != nil {
		return err
	}
	s.FormatVersion, s.Task = FormatVersion, f.setup.Task
	return writeJSON(f.path(SummaryFile), s)
}

func (f *Folder) syncTables() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.tables {
		if err := t.sync(); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) abortPending() {
	f.mu.Lock()
	pending := slices.Clone(f.pending)
	f.mu.Unlock()
	for _, w := range pending {
		w.Abort()
	}
}

// Close aborts the checkpoints under way and lets go of the folder. A second
// call does nothing.
func (f *Folder) Close() error {
	f.abortPending()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.release == nil {
		return nil
	}
	var err error
	for _, t := range f.tables {
		err = errors.Join(err, t.close())
	}
	err = errors.Join(err, f.release())
	f.release = nil
	return err
}
