package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on a terminal, and plain lines in a pipe. It is safe for
// concurrent use, and as a Writer it keeps logs clear of the bar. A display
// that cannot be written is no reason to stop a run, so it drops such errors.
type progress struct {
	mutex      sync.Mutex
	out        io.Writer
	bar        *progressbar.ProgressBar // nil in a pipe
	start      time.Time
	done, left int // steps since start, and still to come
}

func newProgress(out io.Writer, steps int) *progress {
	p := &progress{out: out, left: steps, start: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true))
	}
	return p
}

// skip passes over steps that take no time here, such as those before a checkpoint.
func (p *progress) skip(steps int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.left -= steps
	if p.bar != nil {
		_ = p.bar.Add(steps)
	}
}

// step counts one more step, and puts status and the time left beside the bar.
func (p *progress) step(status string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done++
	p.left--
	if p.bar != nil {
		left := time.Since(p.start) / time.Duration(p.done) * time.Duration(max(p.left, 0))
		p.bar.Describe(fmt.Sprintf("%s  %s left", status, left.Round(time.Second)))
		_ = p.bar.Add(1)
	}
}

func (p *progress) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil && !p.bar.IsFinished() {
		_ = p.bar.Clear()
		defer func() { _ = p.bar.RenderBlank() }()
	}
	return p.out.Write(text)
}

func (p *progress) say(line string) { _, _ = fmt.Fprintln(p, line) }

// sayInPipe prints a line that the bar stands in for on a terminal.
func (p *progress) sayInPipe(line string) {
	if p.bar == nil {
		p.say(line)
	}
}

func (p *progress) width() int {
	file, ok := p.out.(*os.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 if unknown
	return width
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
		// The bar clears only what it wrote, and the terminal may have echoed ^C after it.
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", max(p.width()-1, 0), "")
	}
}
