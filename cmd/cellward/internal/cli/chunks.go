package cli

// A chunkReader reads the file that a door streams.
type chunkReader[M interface{ GetData() []byte }] struct {
	receive func() (M, error)
	unread  []byte
	size    int64 // read so far
	err     error // what ended the stream
}

func (r *chunkReader[M]) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		var chunk M
		chunk, r.err = r.receive()
		r.unread = chunk.GetData()
	}
	n := copy(p, r.unread)
	r.unread, r.size = r.unread[n:], r.size+int64(n)
	return n, nil
}
