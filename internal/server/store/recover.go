package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
)

// dismissedSecret lists the ids of the controllers that a recovery has left behind. As a secret it reaches every
// later controller and every backup.
const dismissedSecret = "dismissed"

// Dismissed returns the ids of the controllers that the cluster had before any recovery. Their logs have
// parted from this one, so they must never be heard again.
func (s *Store) Dismissed() []string {
	ids, _ := s.View().Secret(dismissedSecret)
	return strings.Fields(string(ids))
}

// Recover makes a stopped controller a cluster of one, under a new id, with every entry that its log holds. Like
// raft.RecoverCluster, it so commits any that were still in flight. confirm is told of the other controllers, and
// may call the recovery off. Recover returns where it has put the earlier state.
func Recover(dir string, confirm func(others []Peer) error) (earlier string, err error) {
	stateDir, err := stateIn(dir)
	if err != nil {
		return "", err
	}
	draft := stateDir + ".before-recovery"
	s, err := Open(Options{Dir: dir, Network: unplugged()})
	if err != nil {
		return "", err
	}
	err = s.draftRecovery(draft, confirm)
	if err := errors.Join(err, s.Close()); err != nil {
		return "", err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer statefile.Unlock(lock)
	return draft, errors.Join(exchange(draft, stateDir), statefile.SyncDir(dir))
}

// draftRecovery restores a backup of all that the store holds into draft.
func (s *Store) draftRecovery(draft string, confirm func(others []Peer) error) error {
	var others []Peer
	dismissed := s.Dismissed()
	for _, peer := range s.Peers() {
		dismissed = append(dismissed, peer.ID)
		if peer.ID != s.id {
			others = append(others, peer)
		}
	}
	switch {
	case len(s.servers()) == 0:
		return errors.New("this controller never got the cluster's state: recover another, or restore a backup")
	case s.isSoleVoter():
		return errors.New("this controller needs no other, so there is nothing to recover: start it with serve")
	}
	if _, err := os.Lstat(draft); err == nil {
		return fmt.Errorf("%s is left from an earlier recovery: delete it or move it away first", draft)
	}
	if err := confirm(others); err != nil {
		return err
	}
	if err := s.applyRest(state.SetSecret{Secret: state.Secret{Name: dismissedSecret, Value: []byte(strings.Join(dismissed, " "))}}); err != nil {
		return err
	}
	backup, w := io.Pipe()
	go func() { w.CloseWithError(s.Backup(w)) }()
	err := errors.Join(restoreInto(draft, bufio.NewReader(backup)), backup.Close())
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return nil
}

// applyRest applies the entries that raft holds back for want of a majority, and then one more command.
func (s *Store) applyRest(last state.Command) error {
	for index := s.raft.AppliedIndex() + 1; index <= s.raft.LastIndex(); index++ {
		var entry raft.Log
		if err := s.log.GetLog(index, &entry); err != nil {
			return fmt.Errorf("cannot read log entry %d: %w", index, err)
		}
		if entry.Type == raft.LogCommand {
			s.machine.Apply(&entry)
		}
	}
	request, err := state.EncodeRequest(state.Request{Command: last})
	if err != nil {
		return err
	}
	data := state.EncodeEntry(s.featureLevel(), s.Term(), time.Now().UnixNano(), [][]byte{request})
	s.machine.Apply(&raft.Log{Index: s.raft.LastIndex() + 1, Term: s.Term(), Data: data})
	return context.Cause(s.alive)
}

// unplugged returns a network that reaches nobody.
func unplugged() *Network {
	return &Network{
		Address: soloAddress, Join: true, Listener: deafListener(make(chan struct{})),
		Dial: func(context.Context, string) (net.Conn, error) { return nil, net.ErrClosed },
	}
}

type deafListener chan struct{}

func (l deafListener) Accept() (net.Conn, error) {
	<-l
	return nil, net.ErrClosed
}

func (l deafListener) Close() error {
	close(l)
	return nil
}

func (deafListener) Addr() net.Addr { return advertised(soloAddress) }
