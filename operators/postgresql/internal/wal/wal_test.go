package wal_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/pgtest"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

const segment = 16 << 20

// server is a real PostgreSQL. Where it forks when promoted is the end of WAL by its own reading.
type server struct {
	*testing.T
	bin, data string
}

func (s server) run(program string, args ...string) string {
	s.Helper()
	output, err := pgtest.Command(s.bin, filepath.Join(s.bin, program), args...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(s.data + "/server.log")
		s.Fatalf("%s %v: %v\n%s\n%s", program, args, err, output, log)
	}
	return strings.TrimSpace(string(output))
}

func (s server) control(args ...string) {
	s.run("pg_ctl", append(args, "-D", s.data, "-l", s.data+"/server.log")...)
}

func (s server) start() {
	s.control("start", "-o", "-h '' -k "+s.data+" -c fsync=off -c autovacuum=off -c wal_level=replica -c max_wal_size=64MB")
}

func (s server) sql(query string) string {
	return s.run("psql", "-h", s.data, "-d", "postgres", "-XAtc", query)
}

func (s server) lsn(query string) protocol.LSN {
	lsn, err := protocol.ParseLSN(s.sql(query))
	testenv.Must(s.T, err)
	return lsn
}

func (s server) emit(bytes int) protocol.LSN {
	return s.lsn(fmt.Sprintf("SELECT pg_logical_emit_message(false, 'test', repeat('x', %d), true)", bytes))
}

func (s server) wal() wal.Directory { return wal.Directory(s.data + "/pg_wal") }

func (s server) crash() { s.control("stop", "-m", "immediate") }

func (s server) damage(timeline uint32, at protocol.LSN) {
	file, err := os.OpenFile(fmt.Sprintf("%s/%08X%08X%08X", s.wal(), timeline, 0, uint64(at)/segment), os.O_WRONLY, 0)
	testenv.Must(s.T, err)
	defer file.Close()
	_, err = file.WriteAt(make([]byte, 64), int64(at%segment))
	testenv.Must(s.T, err)
}

func TestEndIsWherePostgreSQLForks(t *testing.T) {
	endings := []struct {
		name string
		end  func(s server, timeline uint32)
	}{
		{"a clean shutdown", func(s server, _ uint32) { s.control("stop") }},
		{"a crash after many small records", func(s server, _ uint32) {
			s.sql("CREATE TABLE t AS SELECT generate_series(1, 300000)")
			s.crash()
		}},
		{"a segment switch", func(s server, _ uint32) {
			s.emit(1)
			s.sql("SELECT pg_switch_wal()")
			s.crash()
		}},
		{"a record that spans three segments", func(s server, _ uint32) {
			s.emit(2*segment + 4096)
			s.crash()
		}},
		{"recycled segments ahead", func(s server, _ uint32) {
			s.sql("CHECKPOINT")
			s.emit(100)
			s.crash()
		}},
		{"a torn record before a whole one", func(s server, timeline uint32) {
			torn := s.emit(20000)
			s.emit(100)
			s.crash()
			s.damage(timeline, torn-10000)
		}},
		{"a torn record that the primary went past", func(s server, timeline uint32) {
			torn := s.emit(40000)
			s.crash()
			s.damage(timeline, (torn-20000)/8192*8192)
			s.start()
			s.emit(100)
			s.crash()
		}},
	}
	for _, major := range pgtest.Majors {
		t.Run(fmt.Sprint("PostgreSQL ", major), func(t *testing.T) {
			t.Parallel()
			s := server{t, pgtest.Bin(t, major), pgtest.Directory(t)}
			s.run("initdb", "-D", s.data, "--no-sync")
			s.start()
			t.Cleanup(s.crash)
			timeline := uint32(1)
			for _, ending := range endings {
				ending.end(s, timeline)
				end, err := s.wal().End()
				testenv.Must(t, err)

				testenv.Must(t, os.WriteFile(s.data+"/standby.signal", nil, 0o644))
				s.start()
				timeline += 3
				testenv.Must(t, s.wal().SkipTo(timeline))
				histories, err := s.wal().HistoriesAfter(0)
				for _, history := range histories {
					err = errors.Join(err, pgtest.Own(history))
				}
				testenv.Must(t, err)
				s.control("promote")
				fork, known, err := s.wal().Fork(timeline)
				if err != nil || !known || fork != end {
					t.Fatalf("after %s, End is %v but timeline %d forks at %v (known %v, %v)", ending.name, end, timeline, fork, known, err)
				}
			}
		})
	}
}

func TestAnEmptyDirectoryHasNoEnd(t *testing.T) {
	if end, err := wal.Directory(t.TempDir()).End(); err == nil {
		t.Errorf("End is %v, and should be an error", end)
	}
}
