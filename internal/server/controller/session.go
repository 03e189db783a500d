package controller

import (
	"context"
	"errors"
	"sync"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched/driver"
	"github.com/myxce/xce/wire"
)

const (
	// maxInFlight is the most requests of one connection that are served at once. The rest wait unread.
	maxInFlight = 256
	// maxWaits is the most calls of one connection that may be waiting for jobs.
	maxWaits  = 100_000
	maxKeyLen = 256
)

// call is one request, and who made it.
type call struct {
	rpc.Request
	who caller
}

// handler answers one kind of request.
type handler func(*term, context.Context, call) (rpc.Reply, error)

var handlers = map[rpc.Op]handler{
	rpc.OpReservations:      (*term).listReservations,
	rpc.OpAddReservation:    (*term).addReservation,
	rpc.OpRemoveReservation: (*term).removeReservation,
	rpc.OpForce:             forAdmins((*term).force),

	rpc.OpSubmit:        (*term).submit,
	rpc.OpSubmitPack:    (*term).submitPack,
	rpc.OpCheck:         (*term).check,
	rpc.OpCheckWhen:     (*term).forecastSubmission,
	rpc.OpJobs:          (*term).listJobs,
	rpc.OpSubmission:    (*term).submission,
	rpc.OpWait:          (*term).wait,
	rpc.OpWaitFor:       (*term).waitFor,
	rpc.OpWhy:           (*term).why,
	rpc.OpControl:       (*term).control,
	rpc.OpModify:        (*term).modify,
	rpc.OpModifyAll:     (*term).modifyAll,
	rpc.OpCluster:       (*term).cluster,
	rpc.OpHosts:         (*term).listHosts,
	rpc.OpQueues:        (*term).listQueues,
	rpc.OpApplications:  (*term).listApplications,
	rpc.OpResources:     (*term).listResources,
	rpc.OpLimits:        (*term).listLimits,
	rpc.OpShares:        (*term).listShares,
	rpc.OpJobGroups:     (*term).listJobGroups,
	rpc.OpJobGroup:      (*term).controlJobGroup,
	rpc.OpUsers:         (*term).listUsers,
	rpc.OpElastic:       (*term).listElastic,
	rpc.OpDemand:        (*term).listDemand,
	rpc.OpReport:        (*term).report,
	rpc.OpWaits:         (*term).waits,
	rpc.OpJobTable:      (*term).jobTable,
	rpc.OpEnds:          (*term).ends,
	rpc.OpPool:          (*term).pool,
	rpc.OpAudit:         (*term).listAudit,
	rpc.OpPeers:         (*term).listPeers,
	rpc.OpAdminHost:     forAdmins((*term).controlHost),
	rpc.OpAdminQueue:    (*term).controlQueue,
	rpc.OpReload:        forAdmins((*term).reload),
	rpc.OpPreviewReload: forAdmins((*term).previewReload),
	rpc.OpToken:         forAdmins((*term).token),
	rpc.OpWithdraw:      forAdmins((*term).withdrawToken),
	rpc.OpRemovePeer:    forAdmins((*term).removePeer),
}

// takeovers are the requests that have the rest of their connection to themselves. An error becomes a last reply.
var takeovers = map[rpc.Op]func(*term, *rpc.Conn, call) error{
	rpc.OpWatch:  (*term).watch,
	rpc.OpBackup: (*term).backup,
	rpc.OpAttach: (*term).attach,
	rpc.OpPeek:   (*term).peek,
	rpc.OpLaunch: (*term).launch,
	rpc.OpResume: (*term).resume,
}

func forAdmins(handle handler) handler {
	return func(t *term, ctx context.Context, c call) (rpc.Reply, error) {
		if err := t.checkAdmin(c.who); err != nil {
			return rpc.Reply{}, err
		}
		return handle(t, ctx, c)
	}
}

// session is one client's connection.
type session struct {
	term *term
	conn *rpc.Conn
	// calls feeds the workers, which are started as needed and kept, since their stacks have grown to size.
	calls   chan call
	workers int

	mu    sync.Mutex
	waits map[uint64]context.CancelFunc
}

// serveClient reads requests until the connection ends or sends something that is not one.
func (t *term) serveClient(v visitor, who caller) error {
	if err := checkServed(who); err != nil {
		return v.refuse(err)
	}
	if err := t.clients.add(who); err != nil {
		return v.refuse(err)
	}
	defer t.clients.remove(who)
	if err := v.welcome(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	s := &session{term: t, conn: rpc.NewConn(v.Conn), calls: make(chan call)}
	defer close(s.calls)
	for {
		request, err := s.conn.ReadRequest()
		if err != nil {
			return err
		}
		c := call{request, who}
		if takeOver := takeovers[c.Op]; takeOver != nil {
			if err := takeOver(t, s.conn, c); err != nil {
				s.reply(c, rpc.Reply{}, err)
			}
			return nil
		}
		s.start(ctx, c)
	}
}

func (s *session) start(ctx context.Context, c call) {
	switch c.Op {
	case rpc.OpCancel:
		s.endWait(c.ID)
	case rpc.OpWait, rpc.OpWaitFor:
		// These may last for days, so they must not stop the connection from being read.
		ctx, err := s.beginWait(ctx, c.ID)
		if err != nil {
			s.reply(c, rpc.Reply{}, err)
			return
		}
		go s.answerWait(ctx, c)
	default:
		s.handOver(ctx, c)
	}
}

func (s *session) handOver(ctx context.Context, c call) {
	select {
	case s.calls <- c:
		return
	default:
	}
	if s.workers == maxInFlight {
		s.calls <- c
		return
	}
	s.workers++
	go s.work(ctx, c)
}

// work answers c, and then what is handed over.
func (s *session) work(ctx context.Context, c call) {
	for open := true; open; c, open = <-s.calls {
		s.answer(ctx, c)
	}
}

func (s *session) answerWait(ctx context.Context, c call) {
	s.answer(ctx, c)
	s.endWait(c.ID)
}

func (s *session) beginWait(ctx context.Context, id uint64) (context.Context, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.waits) >= maxWaits:
		return nil, wire.ErrLimit.Errorf("one connection may wait for at most %d jobs at once", maxWaits)
	case s.waits[id] != nil:
		return nil, wire.ErrInvalid.Errorf("request %d is already in flight", id)
	case s.waits == nil:
		s.waits = map[uint64]context.CancelFunc{}
	}
	ctx, s.waits[id] = context.WithCancel(ctx)
	return ctx, nil
}

func (s *session) endWait(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.waits[id]; cancel != nil {
		cancel()
		delete(s.waits, id)
	}
}

func (s *session) answer(ctx context.Context, c call) {
	switch handle := handlers[c.Op]; {
	case handle == nil:
		s.reply(c, rpc.Reply{}, wire.ErrVersion.Errorf("this controller does not know the request %.40q: upgrade it", c.Op))
	case len(c.Key) > maxKeyLen:
		s.reply(c, rpc.Reply{}, wire.ErrLimit.Errorf("a request key may have at most %d bytes", maxKeyLen))
	default:
		reply, err := s.term.handle(ctx, handle, c)
		s.reply(c, reply, err)
	}
}

func (s *session) reply(c call, reply rpc.Reply, err error) {
	if err != nil && s.term.ctx.Err() != nil {
		err = s.term.ctx.Err() // whatever failed, the next leader may do better
	}
	if err != nil {
		reply = rpc.Reply{Err: refusal(err)}
	}
	reply.ID = c.ID
	// Any other failure closes the connection, which its reader sees.
	if tooLarge := s.conn.SendReply(reply); errors.Is(tooLarge, wire.ErrLimit) && err == nil {
		s.reply(c, rpc.Reply{}, tooLarge)
	}
}

// refusal gives any error a code, for the wire.
func refusal(err error) *wire.Error {
	if code, ok := errors.AsType[wire.Code](err); ok {
		return code.Errorf("%v", err)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, driver.ErrStopped) {
		return wire.ErrUnavailable.Errorf("the controller is no longer the leader")
	}
	return wire.ErrInternal.Errorf("%v", err)
}

// given returns what p points to, or the zero value for a part that a request left out.
func given[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
