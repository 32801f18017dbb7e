//go:build unix && full

package trials_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/starling-fl/starling/internal/cluster"
)

func listener(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func TestBadWorkersAreNamedBeforeAFolderIsMade(t *testing.T) {
	t.Parallel()
	good, renamed, gone, mute := worker(t, "plain"), worker(t, "renamed"), worker(t, "plain"), listener(t).Addr().String()
	gone.signal(os.Interrupt)
	gone.exits(0)
	alias := strings.Replace(good.address, "127.0.0.1", "localhost", 1)
	refused := run(t, at(good.address, alias, renamed.address, gone.address, mute)).exits(2,
		"is listed twice, also as", renamed.address+" lacks algorithm.name quirky; put the same sim",
		gone.address+" is not listening.*start sim worker", mute+" gave no answer.*firewall")
	if _, err := os.Stat(refused.out); err == nil {
		t.Error("a folder was made")
	}
	run(t, at(good.address, good.address)).exits(2, "listed twice")
	run(t, on(good), "cluster.listen="+mute).exits(2, "cluster.listen: cannot listen on "+mute+": address already in use")
	start(t, "plain", "worker", "--listen", mute).exits(2, "cannot listen on "+mute+": address already in use; choose a free port")
}

func TestAWorkerSaysThatItCannotCallBack(t *testing.T) {
	t.Parallel()
	w, hangsUp := worker(t, "plain"), forward(t, "", func(int) int64 { return 0 })
	run(t, on(w), "cluster.advertise="+hangsUp).exits(2, w.address+" cannot call back: this machine, as "+hangsUp+".*cluster.advertise")
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	start(t, "plain", "worker", "--listen", ":0").exits(2, "is not on loopback; give --tls.*--insecure")
	run(t, on(worker(t, "plain")), "cluster.listen=:0").exits(2, "is not on loopback; set cluster.tls.*--insecure")
}

func TestBadCertificatesAreNamed(t *testing.T) {
	t.Parallel()
	expired, w := t.TempDir(), worker(t, "plain")
	must(t, cluster.WriteCerts(expired, time.Now().Add(-time.Hour)))
	start(t, "plain", "worker", "--listen", "127.0.0.1:0", "--tls", expired).exits(2, "cert.pem: .*expired.*sim certs")
	run(t, on(w), "cluster.tls="+expired).exits(2, "cluster.tls: .*expired.*sim certs")
	run(t, on(w), "cluster.tls="+t.TempDir()).exits(2, "cluster.tls: .*ca.pem.*sim certs")
}

// forward stands in front of an address, and cuts its nth connection after limit(n) bytes.
func forward(t *testing.T, to string, limit func(n int) int64) string {
	l := listener(t)
	go func() {
		for n := 0; ; n++ {
			in, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer in.Close()
				if limit(n) == 0 {
					return
				}
				if out, err := net.Dial("tcp", to); err == nil {
					defer out.Close()
					go func() { _, _ = io.Copy(in, out) }()
					_, _ = io.CopyN(out, in, limit(n))
				}
			}()
		}
	}()
	return l.Addr().String()
}

func TestALinkThatKeepsBreakingEndsTheRun(t *testing.T) {
	t.Parallel()
	frail := forward(t, worker(t, "plain").address, func(int) int64 { return 20_000 }) // a handshake fits, and the samples do not
	held(t, at(frail)).exits(1, "worker "+frail+" .*gone back 5 times")
}

func TestWorkersThatCannotReachEachOtherAreNamed(t *testing.T) {
	t.Parallel()
	onlyForStarter := forward(t, worker(t, "plain").address, func(n int) int64 { return max(0, int64(1-n)) << 30 })
	other := worker(t, "plain").address
	run(t, at(other, onlyForStarter)).exits(2, "is cut off from another worker: seen from "+other+", "+onlyForStarter)
}

func TestAVectorOfTheWrongLengthFailsOnlyItsRun(t *testing.T) {
	t.Parallel()
	plain, wider := worker(t, "plain"), worker(t, "wider")
	held(t, "model=own", on(plain, wider)).exits(1, `was sent a model of \d+ values where this run's has \d+`)
	held(t, "model=own", on(wider)).exits(1, `was sent a model of \d+ values where this run's has \d+`)
	same(t, held(t, on(plain)).exits(0).out, held(t, on(wider)).exits(0).out)
}

func dial(t *testing.T, address string, transport credentials.TransportCredentials) remote.RemotingClient {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return remote.NewRemotingClient(conn)
}

// exchange calls as a starter would, sends a batch, and returns how the call ends.
func exchange(t *testing.T, client remote.RemotingClient, protocol, run string, batch *remote.MessageBatch) error {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	stream, err := client.Receive(metadata.NewOutgoingContext(ctx, metadata.MD{
		"starling-protocol": {protocol}, "starling-caller-bin": {"test", run, "starter", "worker"},
	}))
	if err != nil {
		return err
	}
	_ = stream.Send(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: batch}}) // Recv tells why it failed
	_, err = stream.Recv()
	return err
}

func callWithoutCertificate(t *testing.T, address, certs string) {
	authority, err := os.ReadFile(filepath.Join(certs, "ca.pem"))
	must(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	client := dial(t, address, credentials.NewTLS(&tls.Config{RootCAs: trusted, ServerName: "starling"}))
	if err := exchange(t, client, "0", "run", nil); !strings.Contains(err.Error(), "Unavailable") {
		t.Errorf("a caller without a certificate got as far as: %v", err)
	}
}

func TestGarbageNeverTakesAWorkerDown(t *testing.T) {
	t.Parallel()
	w := worker(t, "plain")
	raw, err := net.Dial("tcp", w.address)
	must(t, err)
	_, _ = io.WriteString(raw, strings.Repeat("\x00\xffgarbage\r\n", 1000)) // it may hang up first
	raw.Close()

	client := dial(t, w.address, insecure.NewCredentials())
	if _, err := client.ListProcesses(t.Context(), &remote.ListProcessesRequest{}); err == nil {
		t.Error("a unary call was served")
	}
	if err := exchange(t, client, "0", "run", nil); !strings.Contains(err.Error(), `speaks protocol version 3, and its caller "0"`) {
		t.Errorf("another protocol: %v", err)
	}
	type envelope = remote.MessageEnvelope
	for run, c := range map[string]struct {
		kind, target string
		envelope     *envelope
		want         string
	}{
		"unknown":    {"starling.Nonsense", "unknown/control", &envelope{}, "unknown type"},
		"stop":       {"actor.Stop", "stop/control", &envelope{}, "unknown type"},
		"late":       {"starling.Parcel", "earlier/relay", &envelope{}, "no actor of this attempt"},
		"type":       {"starling.Hello", "type/control", &envelope{TypeId: 7}, "out of range"},
		"target":     {"starling.Hello", "target/control", &envelope{Target: -1}, "out of range"},
		"serializer": {"starling.Hello", "serializer/control", &envelope{SerializerId: 9}, "out of range"},
		"bytes":      {"starling.Hello", "bytes/control", &envelope{MessageData: []byte{0xff, 0xff}}, "cannot parse"},
		"order":      {"starling.Setup", "order/control", &envelope{Sender: 5}, "expected starling.Hello"},
	} {
		batch := &remote.MessageBatch{TypeNames: []string{c.kind}, Targets: []*actor.PID{{Id: c.target}}, Envelopes: []*envelope{c.envelope}}
		if err := exchange(t, client, "3", run, batch); !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", run, err, c.want)
		}
	}
	announceOversized(t, w.address)
	same(t, held(t, on(w)).exits(0).out, alone(t))
}

// announceOversized speaks gRPC by hand, to claim a length without holding the bytes.
func announceOversized(t *testing.T, address string) {
	prefix := binary.BigEndian.AppendUint32([]byte{0}, cluster.MaxMessage+1)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/remote.Remoting/Receive", strings.NewReader(string(prefix)))
	must(t, err)
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Starling-Protocol": {"3"}, "Starling-Caller-Bin": {"dGVzdA", "YmlnZ2Vy", "c3RhcnRlcg", "dw"}}
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	if got := response.Header.Get("Grpc-Message"); !strings.Contains(got, "larger than max") {
		t.Errorf("an oversized message gets %q", got)
	}
}
