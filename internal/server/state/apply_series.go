package state

// submitAfter is a submission that is sent before the answer to the one ahead of it is known. It needs version.Second.
type submitAfter struct {
	Ahead  Key
	Submit submit
}

// After returns a command of PrepareSubmit that is stale unless the request with the key ahead has been carried out.
func After(ahead Key, submission Command) Command {
	return submitAfter{Ahead: ahead, Submit: submission.(submit)}
}

func (c submitAfter) apply(s *State) Result {
	if _, stored := s.Receipt(c.Ahead); !stored {
		return Result{Err: ErrStale}
	}
	return c.Submit.apply(s)
}
