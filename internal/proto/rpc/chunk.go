package rpc

// ChunkKind is the type of a Chunk.
type ChunkKind uint8

// The kinds of chunk.
const (
	// Stdin, Stdout and Stderr carry Data.
	Stdin ChunkKind = iota + 1
	Stdout
	Stderr
	CloseStdin
	// Resize sets the terminal to A rows and B columns.
	Resize
	// Signal sends the signal A.
	Signal
	// Exit ends the stream with the exit code A.
	Exit
	// Failure ends the stream with the message in Data.
	Failure

	// The rest are for streams that resume, whose rules are in package agentproto.

	// Ready is the host's first chunk on each connection, unless it refuses that with a Failure.
	Ready
	// Begin is the client's first numbered chunk. Nothing runs before it.
	Begin
	// Ack says that the chunks up to number A have been taken.
	Ack
	// Leave says that the client has gone for good.
	Leave
)

// Chunk is one frame of a stream between a client and an agent.
type Chunk struct {
	Kind ChunkKind
	Data []byte
	A, B int
	// Number counts from 1 in each direction of a stream that resumes. Ready, Ack and Leave have none.
	Number int
}

// ChunkConn is one end of a stream: a Conn, or an Endpoint. One goroutine may read while any number send.
type ChunkConn interface {
	SendChunk(Chunk) error
	ReadChunk() (Chunk, error)
	Close() error
}
