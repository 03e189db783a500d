package rpc

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// cut is a connection that breaks once it has carried so many bytes in either direction.
type cut struct {
	Up, Down int
	// Silent means that the host does not hear of the break, and has the next connection take over.
	Silent bool
}

// carry joins two endpoints, and returns when the client has lost the connection.
func (c cut) carry(client, host *Endpoint, background *sync.WaitGroup) {
	clientEnd, clientSide := net.Pipe()
	hostEnd, hostSide := net.Pipe()
	pass := func(to, from net.Conn, limit int) {
		_, _ = io.CopyN(to, from, int64(limit))
		clientSide.Close()
		if !c.Silent {
			hostSide.Close()
		}
	}
	background.Go(func() { pass(hostSide, clientSide, c.Up) })
	background.Go(func() { pass(clientSide, hostSide, c.Down) })
	background.Go(func() { host.Serve(NewConn(hostEnd)) })
	client.Serve(NewConn(clientEnd))
}

// transcript is the plain twin of a stream: each byte with its kind, and each other chunk as it is.
func transcript(chunks ...Chunk) (text []byte) {
	for _, chunk := range chunks {
		if chunk.Kind == Signal {
			text = append(text, byte(Signal), byte(chunk.A))
		}
		for _, b := range chunk.Data {
			text = append(text, byte(chunk.Kind), b)
		}
	}
	return text
}

func drawChunks(t *rapid.T, label string) (chunks []Chunk) {
	noise := rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")})
	sizes := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(0, 40), rapid.IntRange(0, 400<<10))
	for _, size := range rapid.SliceOfN(sizes, 0, 30).Draw(t, label) {
		chunk := Chunk{Kind: rapid.SampledFrom([]ChunkKind{Stdout, Stdout, Stderr, Signal}).Draw(t, "kind")}
		if chunk.Kind == Signal {
			chunk.A = size
		} else {
			chunk.Data = make([]byte, size)
			_, _ = noise.Read(chunk.Data)
		}
		chunks = append(chunks, chunk)
	}
	return chunks
}

// exchange sends chunks and an Exit, and returns what came before the peer's Exit.
func exchange(e *Endpoint, chunks []Chunk, readerDelay time.Duration) (got []byte, err error) {
	go func() {
		for _, chunk := range append(chunks, Chunk{Kind: Exit}) {
			_ = e.SendChunk(chunk) // the reader meets the same error
		}
	}()
	time.Sleep(readerDelay)
	for {
		chunk, err := e.ReadChunk()
		if err != nil || chunk.Kind == Exit {
			return got, err
		}
		got = append(got, transcript(chunk)...)
	}
}

func TestStreamCutAnywhereLosesAndDoublesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input, output := drawChunks(t, "input"), drawChunks(t, "output")
		place := rapid.OneOf(rapid.IntRange(0, 500), rapid.IntRange(0, 2<<20))
		cuts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cut {
			return cut{place.Draw(t, "up"), place.Draw(t, "down"), rapid.Bool().Draw(t, "silent")}
		}), 0, 12).Draw(t, "cuts")
		delay := rapid.SampledFrom([]time.Duration{0, 1500 * time.Millisecond})
		clientDelay, hostDelay := delay.Draw(t, "client's delay"), delay.Draw(t, "host's delay")
		rapid.SyncTest(t, func(t *rapid.T) {
			client, host := NewEndpoint(time.Minute), NewEndpoint(time.Minute)
			var background, ends sync.WaitGroup
			background.Go(func() {
				for _, c := range append(cuts, cut{Up: 1 << 30, Down: 1 << 30}) {
					c.carry(client, host, &background)
					time.Sleep(time.Second)
				}
			})
			var gotInput, gotOutput []byte
			var clientErr, hostErr error
			ends.Go(func() { gotOutput, clientErr = exchange(client, input, clientDelay) })
			ends.Go(func() { gotInput, hostErr = exchange(host, output, hostDelay) })
			ends.Wait()
			client.Close()
			host.Close()
			background.Wait()
			if err := errors.Join(clientErr, hostErr); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(gotInput, transcript(input...)) || !bytes.Equal(gotOutput, transcript(output...)) {
				t.Fatalf("%d bytes of input and %d of output came, and differ from what was sent", len(gotInput)/2, len(gotOutput)/2)
			}
		})
	})
}

func TestSenderWaitsAtTheBufferUntilPatienceEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, began := NewEndpoint(time.Minute), time.Now()
		line := Chunk{Kind: Stdout, Data: []byte("one line\n")}
		taken := 0
		for e.SendChunk(line) == nil {
			taken += len(line.Data)
		}
		_, err := e.ReadChunk()
		if taken < streamBuffer*99/100 || taken > streamBuffer || time.Since(began) != time.Minute || !errors.Is(err, ErrNotResumed) {
			t.Errorf("it took %d bytes, and ended after %s with %v", taken, time.Since(began), err)
		}
	})
}

func TestHeldTimeDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, began := NewEndpoint(time.Minute), time.Now()
		e.Hold(true)
		time.Sleep(time.Hour + time.Millisecond)
		e.Hold(false)
		<-e.Done()
		if took := time.Since(began); took != time.Hour+time.Minute {
			t.Errorf("it ended after %s", took)
		}
	})
}

func TestPeerThatBreaksTheRulesEndsTheStream(t *testing.T) {
	big := make([]byte, streamBuffer/2)
	for name, chunks := range map[string][]Chunk{
		"a gap":          {{Kind: Stdin, Number: 2}},
		"an early ack":   {{Kind: Ack, A: 1}},
		"too much ahead": {{Kind: Stdin, Number: 1, Data: big}, {Kind: Stdin, Number: 2, Data: big}, {Kind: Stdin, Number: 3}},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			e := NewEndpoint(time.Minute)
			go e.Serve(NewConn(far))
			for _, chunk := range chunks {
				_ = NewConn(near).SendChunk(chunk)
			}
			synctest.Wait()
			if e.SendChunk(Chunk{Kind: Stdout}) == nil {
				t.Errorf("the stream goes on after %s", name)
			}
		})
	}
}

func TestUserWhoHangsUpWithinAFrameIsFollowedByALeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		user, userSide := net.Pipe()
		hostEnd, hostSide := net.Pipe()
		host := NewEndpoint(time.Minute)
		go host.Serve(NewConn(hostEnd))
		go SpliceChunks(userSide, hostSide)
		_ = host.SendChunk(Chunk{Kind: Stdout, Data: []byte("never read")})
		frame, _ := chunkCodec.AppendFrame(nil, &Chunk{Kind: Stdin, Number: 1, Data: []byte("cut short")})
		_, _ = user.Write(frame[:len(frame)-3])
		user.Close()
		if _, err := host.ReadChunk(); !errors.Is(err, ErrLeft) {
			t.Errorf("the stream ended with %v", err)
		}
	})
}

func TestSpliceEndsThoughAWriteIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		user, userSide := net.Pipe()
		host, hostSide := net.Pipe()
		go func() {
			_, _ = user.Write([]byte("never read"))
			user.Close()
			_, _ = host.Write([]byte("keep alive"))
		}()
		Splice(userSide, hostSide)
		if _, err := host.Write([]byte("keep alive")); err == nil {
			t.Error("the host's connection is still open")
		}
	})
}
