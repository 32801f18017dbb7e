package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/starling-fl/starling/internal/input"
)

const (
	retries     = 5 // in a row that bring no new byte
	longestWait = 5 * time.Minute
)

// Tests shorten these.
var (
	silenceLimit = 20 * time.Second // for which a server may send nothing
	firstWait    = 500 * time.Millisecond
)

// A transfer appends what an address serves to a file, from where that ends.
type transfer struct {
	source   *url.URL
	file     *os.File
	progress io.Writer

	size     int64 // of the file
	resumed  bool  // its bytes came in more than one answer
	answered bool
	failure  error // of the last attempt
	hopeless bool
}

func (t *transfer) run(ctx context.Context) error {
	client := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: impatientTransport()},
		RetryWaitMin: firstWait, RetryWaitMax: longestWait, RetryMax: retries,
		CheckRetry: t.shouldRetry, Backoff: t.wait, PrepareRetry: t.askForRest,
	}
	for {
		request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, t.source.String(), nil)
		if err != nil {
			return err
		}
		// Ranges count the bytes as they are stored, so nothing may repack them.
		request.Header.Set("Accept-Encoding", "identity")
		request.SetResponseHandler(t.receive)
		_ = t.askForRest(request.Request)
		before := t.size
		response, err := client.Do(request)
		switch {
		case err == nil:
			return response.Body.Close()
		case ctx.Err() != nil:
			return ctx.Err()
		case t.hopeless || t.size <= before:
			return t.failure
		}
	}
}

func (t *transfer) askForRest(request *http.Request) error {
	if request.Header.Del("Range"); t.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.size))
	}
	return nil
}

// shouldRetry is the library's policy, but for an address that has never
// answered: a machine with no network should hear so at once.
func (t *transfer) shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	retry, stop := retryablehttp.DefaultRetryPolicy(ctx, response, err)
	t.answered = t.answered || response != nil
	refusal, _ := errors.AsType[*net.OpError](err)
	unreachable := !t.answered && refusal != nil && (refusal.Op == "dial" || refusal.Op == "proxyconnect" || refusal.Timeout())
	switch wrapped, _ := errors.AsType[*url.Error](err); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		t.failure = fmt.Errorf("no answer for %v", silenceLimit)
	case wrapped != nil && !errors.Is(err, io.EOF):
		t.failure = wrapped.Err // without the address again
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		t.failure = errors.New("the connection broke")
	case err != nil:
		t.failure = err
	default:
		t.failure = fmt.Errorf("the server answered %s", response.Status)
	}
	if wait := retryablehttp.DefaultBackoff(0, 0, 0, response); retry && wait > longestWait {
		t.hopeless, t.failure = true, fmt.Errorf("%w, and asks for a wait of %v", t.failure, wait.Round(time.Second))
	}
	if t.hopeless || unreachable {
		return false, t.failure
	}
	return retry, stop
}

func (t *transfer) wait(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(least, most, attempt, response)
	fmt.Fprintf(t.progress, "  %v; trying again in %v\n", t.failure, wait.Round(time.Millisecond))
	return wait
}

// receive stores an answer's body. An error from it makes the library ask again.
func (t *transfer) receive(response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.size)):
		t.resumed = true
		fmt.Fprintf(t.progress, "  resuming after %s\n", humanize.Bytes(uint64(t.size)))
	case status == http.StatusRequestedRangeNotSatisfiable && t.size > 0:
		t.resumed = true // the file is whole already, or its checksum will tell
		return nil
	case status == http.StatusOK:
		if err := t.restart(); err != nil {
			return err
		}
	case status == http.StatusPartialContent:
		return errors.Join(errors.New("the server sent another part than was asked for"), t.restart())
	default:
		t.hopeless = true
		return t.failure
	}
	meter, finish := newMeter(t.progress, response.ContentLength)
	defer finish()
	_, err := io.Copy(writerFunc(func(p []byte) (int, error) {
		n, err := t.file.WriteAt(p, t.size)
		if t.size += int64(n); err == nil && t.size > maxArchiveBytes {
			err = fmt.Errorf("is longer than the limit of %d GiB", maxArchiveBytes>>30)
		}
		t.hopeless = err != nil
		meter(n)
		return n, err
	}), response.Body)
	return err
}

func (t *transfer) restart() error {
	t.size, t.resumed = 0, false
	return t.file.Truncate(0)
}

// contents reads the file from its start, unpacked.
func (t *transfer) contents(ctx context.Context) (io.Reader, error) {
	contents, _, err := input.Unpack(input.Until(ctx, io.NewSectionReader(t.file, 0, t.size)))
	if err != nil {
		return nil, BadInput(err)
	}
	return contents, nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// impatientTransport fails a connection that is silent for too long, at any stage.
func impatientTransport() *http.Transport {
	dialer := net.Dialer{Timeout: silenceLimit}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn, dialer.Timeout}, nil
		},
	}
}

type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
