// Package s3test runs a real S3 server, SeaweedFS, for tests.
package s3test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"windlass.dev/operators/postgresql/internal/pgtest"
)

// Bucket is the one bucket that the server has.
const Bucket = "backups"

const (
	accessKey = "windlass"
	// Without the Admin right, a write to a missing bucket fails as it does on AWS, instead of creating it.
	identities = `{"identities": [{"name": "test", "actions": ["Read", "Write", "List", "Tagging"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`
)

// Server is a running S3 server.
type Server struct {
	// Address is the host and port of its HTTP endpoint.
	Address string

	directory, secretKey string
	ports                map[string]int
	process              *os.Process
	exited               chan struct{}
}

// Start runs weed, from PATH, on loopback. It holds writes back until it has run for 15 s, which no
// flag changes, so start it early.
func Start() (*Server, error) {
	// The path is short enough to hold a socket.
	directory, err := os.MkdirTemp("/tmp", "s3")
	if err != nil {
		return nil, err
	}
	s := &Server{directory: directory, secretKey: rand.Text(), ports: map[string]int{}, exited: make(chan struct{})}
	if err = s.launch(); err == nil {
		err = s.prepare()
	}
	if err != nil {
		output, _ := os.ReadFile(s.path("log"))
		s.Stop()
		return nil, fmt.Errorf("starting SeaweedFS: %w\n%s", err, output)
	}
	return s, nil
}

// Credentials returns the variables that open the bucket.
func (s *Server) Credentials() map[string]string {
	return map[string]string{
		"AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": s.secretKey,
		"AWS_REGION": "us-east-1", "AWS_ENDPOINT_URL": "http://" + s.Address,
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
	}
	_ = os.RemoveAll(s.directory)
	// No flag moves these sockets.
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, s.ports[part+".port.grpc"]))
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.directory, name) }

func (s *Server) launch() error {
	if err := os.WriteFile(s.path("s3.json"), fmt.Appendf(nil, identities, accessKey, s.secretKey), 0o600); err != nil {
		return err
	}
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command("weed", "-logtostderr", "server", "-dir="+s.directory, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=100MiB",
		"-filer.localSocket="+s.path("filer.sock"), "-s3", "-s3.config="+s.path("s3.json"), "-s3.localSocket="+s.path("s3.sock"),
		"-s3.port.iceberg=0")
	// Each part would otherwise take its port plus 10000 for gRPC.
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{part + ".port", part + ".port.grpc"} {
			s.ports[flag] = pgtest.Port()
			command.Args = append(command.Args, fmt.Sprintf("-%s=%d", flag, s.ports[flag]))
		}
	}
	s.Address = fmt.Sprintf("127.0.0.1:%d", s.ports["s3.port"])
	command.Env = []string{"HOME=" + s.directory}
	command.Dir, command.Stdout, command.Stderr = s.directory, log, log
	if err := command.Start(); err != nil {
		return fmt.Errorf(`%w; run make test, or eval "$(make -s env)" first`, err)
	}
	s.process = command.Process
	go func() {
		_ = command.Wait()
		close(s.exited)
	}()
	return nil
}

// prepare makes the bucket, which is a folder of the filer, and the volumes that will hold its objects.
func (s *Server) prepare() error {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	deadline := time.After(90 * time.Second)
	for _, step := range [][2]string{
		{http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/dir/assign?collection=%s", s.ports["master.port"], Bucket)},
		{http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/buckets/%s/", s.ports["filer.port"], Bucket)},
		{http.MethodGet, "http://" + s.Address + "/healthz"},
	} {
		for err := call(client, step[0], step[1]); err != nil; err = call(client, step[0], step[1]) {
			select {
			case <-s.exited:
				return errors.New("it exited")
			case <-deadline:
				return err
			case <-time.After(100 * time.Millisecond):
			}
		}
	}
	return nil
}

func call(client *http.Client, method, url string) error {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
