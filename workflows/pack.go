package workflows

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
)

// maxPacked is just under Temporal's limit on a payload.
const maxPacked = 2000 << 10

// pack compresses, since the largest run's JSON is twice what one payload holds.
func pack[T saved | decision](value T) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close()); err != nil {
		panic(err) // it is plain data, written to memory
	}
	return packed.Bytes()
}

// mustUnpack panics at what it cannot read. Failing would lose the run, whereas
// a panic holds it for a worker of the version that wrote it.
func mustUnpack[T saved | decision](packed []byte) (value T) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		decoder := json.NewDecoder(unzipper)
		// A key that is passed over could be one that narrows the approval.
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&value)
	}
	if err != nil {
		panic(fmt.Sprintf("this worker cannot read what the run has stored: %v", err))
	}
	return value
}
