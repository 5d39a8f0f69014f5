package agent

import (
	"errors"
	"io"
	"net"
	"time"
)

const lingerTime = time.Second

// lingeringListener closes connections in two steps. A client's last TLS record would else meet a closed socket and
// get a reset, and one reset ends a whole kubectl port-forward.
type lingeringListener struct{ *net.TCPListener }

func (l lingeringListener) Accept() (net.Conn, error) {
	connection, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return lingeringConnection{connection}, nil
}

type lingeringConnection struct{ *net.TCPConn }

func (c lingeringConnection) Close() error {
	err := errors.Join(c.CloseWrite(), c.SetReadDeadline(time.Now().Add(lingerTime)))
	go func() {
		_, _ = io.Copy(io.Discard, c.TCPConn)
		_ = c.TCPConn.Close()
	}()
	return err
}
