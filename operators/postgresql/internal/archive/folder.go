// Package archive is the format of what is kept in a bucket: docs/archive-format.md describes it.
package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"filippo.io/age"
	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"windlass.dev/operators/postgresql/internal/bucket"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	encryptedSuffix = ".age"
	// transferLimit bounds one try at one object, none of which is much over 16 MiB.
	transferLimit = 3 * time.Minute
	// Patience is how long a backup or a restore waits for a store that fails.
	Patience = time.Minute
	// Parallelism is how many objects are on their way at once.
	Parallelism = 6
)

// The faults of an object, which no retry cures.
var (
	ErrMissing = errors.New("is missing")
	ErrDamaged = errors.New("is damaged")
	ErrKey     = errors.New("cannot be decrypted with the key in encryptionSecret")
)

// Folder is a folder in a bucket. Names leave out the suffix that encryption adds.
type Folder struct {
	bucket     *atomic.Pointer[blob.Bucket]
	url        string
	prefix     string
	identities []age.Identity
	recipient  age.Recipient
	patience   time.Duration
}

// Open returns the folder that a repository's URL names. It makes no request.
func Open(ctx context.Context, repository contract.Repository) (f Folder, err error) {
	f.url, _, _ = strings.Cut(string(repository.URL), "?")
	if repository.Keys != "" {
		// The library's error could quote the text.
		if f.identities, err = age.ParseIdentities(strings.NewReader(repository.Keys)); err != nil {
			return f, errors.New(`"key" in encryptionSecret must hold an age identity, which starts with AGE-SECRET-KEY-; age-keygen makes one`)
		}
		switch first := f.identities[0].(type) {
		case *age.X25519Identity:
			f.recipient = first.Recipient()
		case *age.HybridIdentity:
			f.recipient = first.Recipient()
		default:
			return f, errors.New("the first identity in encryptionSecret is of an unknown kind")
		}
	}
	f.bucket = new(atomic.Pointer[blob.Bucket])
	return f, f.Reopen(ctx, repository)
}

// Reopen takes new credentials for every copy of the folder, so that a transfer can outlast a session token.
func (f Folder) Reopen(ctx context.Context, repository contract.Repository) error {
	opened, err := bucket.Open(ctx, repository)
	if err == nil {
		f.bucket.Store(opened)
	}
	return err
}

// Patient returns a folder that repeats a failed request for as long as Patience.
func (f Folder) Patient() Folder {
	f.patience = Patience
	return f
}

func (f Folder) key(name string) string {
	if f.recipient != nil {
		name += encryptedSuffix
	}
	return f.prefix + name
}

// fault names an object and what is wrong with it.
func (f Folder) fault(name string, fault error) error {
	return fmt.Errorf("%s/%s %w", f.url, f.key(name), fault)
}

func (f Folder) damaged(name string, cause error) error {
	return fmt.Errorf("%w (%v)", f.fault(name, ErrDamaged), cause) //nolint:errorlint // The cause is for people only.
}

func (f Folder) request(ctx context.Context, doing, key string, try func(context.Context) error) error {
	giveUp := time.Now().Add(f.patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		attempt, cancel := context.WithTimeout(ctx, transferLimit)
		err := try(attempt)
		cancel()
		if err == nil || errors.Is(err, ErrMissing) {
			return err
		}
		if ctx.Err() != nil || time.Now().After(giveUp) || bucket.Refused(err) {
			return fmt.Errorf("%s %s/%s: %s", doing, f.url, key, bucket.Explain(err))
		}
		time.Sleep(pause)
	}
}

// write encrypts and stores an object.
func (f Folder) write(ctx context.Context, name string, content []byte) error {
	if f.recipient != nil {
		sealed := bytes.NewBuffer(make([]byte, 0, len(content)+len(content)>>10+4096))
		sealer, err := age.Encrypt(sealed, f.recipient)
		if err == nil {
			_, err = sealer.Write(content)
			err = errors.Join(err, sealer.Close())
		}
		if err != nil {
			return err
		}
		content = sealed.Bytes()
	}
	return f.request(ctx, "writing", f.key(name), func(ctx context.Context) error {
		return f.bucket.Load().Upload(ctx, f.key(name), bytes.NewReader(content), &blob.WriterOptions{ContentType: "application/octet-stream"})
	})
}

// read fetches and decrypts an object.
func (f Folder) read(ctx context.Context, name string) (content []byte, err error) {
	err = f.request(ctx, "reading", f.key(name), func(ctx context.Context) error {
		object, err := f.bucket.Load().NewReader(ctx, f.key(name), nil)
		if bucket.NotFound(err) {
			return f.fault(name, ErrMissing)
		} else if err != nil {
			return err
		}
		defer object.Close()
		whole := bytes.NewBuffer(make([]byte, 0, max(object.Size(), 0)+bytes.MinRead))
		_, err = whole.ReadFrom(object)
		content = whole.Bytes()
		return err
	})
	if err != nil || f.recipient == nil {
		return content, err
	}
	opener, err := age.Decrypt(bytes.NewReader(content), f.identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, f.fault(name, ErrKey)
	} else if err != nil {
		return nil, f.fault(name, ErrDamaged) // The cause quotes the object.
	}
	plain := bytes.NewBuffer(make([]byte, 0, len(content)+bytes.MinRead))
	if _, err := plain.ReadFrom(opener); err != nil {
		return nil, f.damaged(name, err)
	}
	return plain.Bytes(), nil
}

// list returns the names of a subfolder's objects and folders, the latter ending in a slash.
func (f Folder) list(ctx context.Context, subfolder string) (names []string, err error) {
	prefix := f.prefix + subfolder
	err = f.request(ctx, "listing", prefix, func(ctx context.Context) error {
		names = nil
		for objects := f.bucket.Load().List(&blob.ListOptions{Prefix: prefix, Delimiter: "/"}); ; {
			object, err := objects.Next(ctx)
			if err == io.EOF { //nolint:errorlint // A dropped connection wraps it, and is not the end of the list.
				return nil
			} else if err != nil {
				return err
			}
			names = append(names, strings.TrimPrefix(object.Key, prefix))
		}
	})
	slices.Sort(names)
	return names, err
}

// remove deletes objects of a subfolder, by the names that list gave.
func (f Folder) remove(ctx context.Context, subfolder string, names ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallelism)
	for _, name := range names {
		key := f.prefix + subfolder + name
		group.Go(func() error {
			return f.request(ctx, "deleting", key, func(ctx context.Context) error {
				if err := f.bucket.Load().Delete(ctx, key); !bucket.NotFound(err) {
					return err
				}
				return nil
			})
		})
	}
	return group.Wait()
}
