package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/loginsecret"
	"windlass.dev/operators/postgresql/internal/scram"
)

// changedAnnotation is on the Secret, so that the time and the password change in one write.
const changedAnnotation = "database.windlass.dev/password-changed-at"

// loginMemo spares a pass a request and a key derivation for each role.
type loginMemo struct {
	// supplied was read from the user's Secret named source.
	source   databasev1.ObjectName
	supplied string
	// verifier is one of verified.
	verified, verifier string
	// looked is set once the role's Secret may exist outside the cache.
	looked bool
}

// ensureLogin stores the password before the server gets it, so that none is ever in force and lost.
func (p *pass) ensureLogin(ctx context.Context, r *role, live *liveRole) (secret *corev1.Secret, verifier string, err error) {
	if !r.CanLogin() {
		r.note(p.deleteSecret(ctx, r))
		return &corev1.Secret{}, "", nil
	}
	if err := p.readSupplied(ctx, r); err != nil {
		return nil, "", err
	}
	secret, err = p.ensureSecret(ctx, r)
	if apierrors.IsAlreadyExists(err) {
		secret, err = p.ensureSecret(ctx, r)
	}
	if apierrors.IsConflict(err) {
		r.task = skip
		return nil, "", nil
	} else if err != nil {
		return nil, "", fmt.Errorf("writing Secret %s: %w", r.SecretName(), err)
	}
	if live != nil {
		verifier = live.verifier
	}
	if password := string(secret.Data["password"]); password != r.verified || verifier != r.verifier {
		if verifier, err = scram.Verifier(password, verifier); err != nil {
			return nil, "", err
		}
		r.verified, r.verifier = password, verifier
	}
	return secret, verifier, nil
}

// deleteSecret reads only the cache: a Secret that reaches it later starts another pass.
func (p *pass) deleteSecret(ctx context.Context, r *role) error {
	var secret corev1.Secret
	err := p.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.SecretName()}, &secret)
	if err == nil && metav1.IsControlledBy(&secret, r.object) {
		err = p.Delete(ctx, &secret, client.Preconditions{UID: &secret.UID})
	}
	return client.IgnoreNotFound(err)
}

func (p *pass) readSupplied(ctx context.Context, r *role) (err error) {
	_, changed := p.changedSecrets.LoadAndDelete(client.ObjectKeyFromObject(r.object))
	if r.Spec.PasswordSecret == "" {
		r.source, r.supplied = "", ""
	} else if changed || r.source != r.Spec.PasswordSecret || r.supplied == "" {
		r.source = r.Spec.PasswordSecret
		r.supplied, err = loginsecret.ReadPassword(ctx, p.Uncached, r.Namespace, string(r.source))
	}
	return err
}

// ensureSecret creates, or patches under a lock. An apply from a stale cache would replace a password that is in use.
func (p *pass) ensureSecret(ctx context.Context, r *role) (*corev1.Secret, error) {
	live := &corev1.Secret{}
	if r.looked || r.managed {
		if _, err := p.Find(ctx, r.object, r.SecretName(), live); err != nil {
			return nil, err
		}
	}
	r.looked = true
	owner, err := p.Reference(r.object)
	if err != nil {
		return nil, err
	}
	secret := live.DeepCopy()
	secret.Namespace, secret.Name, secret.OwnerReferences = r.Namespace, r.SecretName(), []metav1.OwnerReference{owner}
	secret.Labels = k8slabels.Merge(secret.Labels, p.Kind.For(r.Name))
	password, now := r.choosePassword(live), time.Now()
	if password != string(live.Data["password"]) || changedAt(live) == nil {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, changedAnnotation, now.UTC().Format(time.RFC3339))
	}
	if request := r.Annotations[databasev1.RotateAnnotation]; request != "" {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, databasev1.RotateAnnotation, request)
	}
	secret.Data = map[string][]byte{}
	maps.Copy(secret.Data, live.Data)
	maps.Copy(secret.Data, loginsecret.Data(&p.pg, r.name, password, p.homeOf(r), p.authority))
	switch {
	case live.UID == "":
		err = p.Create(ctx, secret)
	case !equality.Semantic.DeepEqual(live.ObjectMeta, secret.ObjectMeta) || !maps.EqualFunc(live.Data, secret.Data, bytes.Equal):
		err = p.Patch(ctx, secret, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	}
	return secret, err
}

func (r *role) choosePassword(live *corev1.Secret) string {
	request, due := r.Annotations[databasev1.RotateAnnotation], r.rotatesAt(changedAt(live))
	asked := request != "" && request != live.Annotations[databasev1.RotateAnnotation]
	if asked || !due.IsZero() && !time.Now().Before(due) || len(live.Data["password"]) == 0 {
		return cmp.Or(r.supplied, rand.Text())
	}
	return cmp.Or(r.supplied, string(live.Data["password"]))
}

// rotatesAt is zero for a password that stays.
func (r *role) rotatesAt(changed *metav1.Time) time.Time {
	if r.Spec.RotateEvery == "" || changed == nil {
		return time.Time{}
	}
	return changed.Add(max(r.Spec.RotateEvery.Length(), time.Second)) // The time is kept to the second.
}

func changedAt(secret *corev1.Secret) *metav1.Time {
	changed, err := time.Parse(time.RFC3339, secret.Annotations[changedAnnotation])
	if err != nil {
		return nil
	}
	return &metav1.Time{Time: changed}
}

// homeOf returns the database that a role's Secret leads to.
func (p *pass) homeOf(r *role) string {
	if len(r.Spec.Access) > 0 {
		return string(r.Spec.Access[0].Database)
	}
	for _, d := range p.databases {
		if d.holds && string(d.Spec.Owner) == r.name {
			return d.name
		}
	}
	return p.appUser
}
