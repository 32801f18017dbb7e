package runfolder

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// LogEvent adds a line to events.log, which no rewind cuts. round counts those that were finished.
func (f *Folder) LogEvent(round int, text string) error {
	file, err := os.OpenFile(f.path(EventsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666) //nolint:gosec // as the folder's other files
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%s after round %d: %s\n", time.Now().UTC().Format(time.RFC3339), round, strings.Join(strings.Fields(text), " "))
	return errors.Join(err, file.Close())
}
