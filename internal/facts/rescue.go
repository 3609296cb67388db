package facts

// Backups are the etcd snapshots and tokens on a host.
type Backups struct {
	// Found are the files and folders, under the names that a scan gives to a host's data. Files are all the files among and below them.
	Found Items       `json:"found,omitzero"`
	Files BackupFiles `json:"files,omitzero"`
	Bytes uint64      `json:"bytes,omitempty"`
}

// BackupFiles are snapshots and tokens.
type BackupFiles struct {
	Items
	// HasSnapshot is false for tokens alone, from which nothing can be restored.
	HasSnapshot bool `json:"hasSnapshot,omitempty"`
}

// RescueDir is the folder that takes the copies.
type RescueDir struct {
	// Free is in bytes.
	Free uint64 `json:"free"`
}

// Rescued is what was copied off one host. The checksums are not part of it, since a token could be guessed from its own.
type Rescued struct {
	Folder string      `json:"folder,omitempty"`
	Files  BackupFiles `json:"files,omitzero"`
}
