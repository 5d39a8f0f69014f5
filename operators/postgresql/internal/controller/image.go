package controller

import (
	"cmp"
	"strconv"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	defaultMajor = 18
	// These annotations are on the volume claims, because they must last as long as the data.
	imageAnnotation = "database.windlass.dev/image"
	majorAnnotation = "database.windlass.dev/major-version"
)

// Images are the operator's defaults.
type Images struct {
	Agent, Postgres17, Postgres18, PgBouncer string
	PullSecrets                              children.PullSecrets
}

// image is a PostgreSQL image. Its major version is 0 until it is known.
type image struct {
	name  string
	major int32
}

// recordedImage is the image that the data last ran on.
func recordedImage(s *server) image {
	if primary := s.primary(); primary != nil {
		return image{name: primary.pod.Spec.Containers[0].Image, major: primary.SQL.Major}
	}
	if !s.Record.Founded() && len(s.Record.Await) == 0 {
		return image{} // Without data, nothing ties the server to its first choice.
	}
	for _, i := range append([]instance{*s.instance(s.Record.Primary.Instance)}, s.instances...) {
		if i.claim != nil && i.claim.Annotations[imageAnnotation] != "" {
			major, _ := strconv.ParseInt(i.claim.Annotations[majorAnnotation], 10, 32)
			return image{name: i.claim.Annotations[imageAnnotation], major: int32(major)}
		}
	}
	return image{}
}

// choose returns the image that pods should run. A default matters only until the server has data.
func (defaults Images) choose(specImage string, specMajor int32, recorded image) (image, error) {
	switch {
	case specMajor != 0 && specMajor < recorded.major:
		return recorded, outcome.Stall("VersionMismatch",
			"spec.version is %d but the data is of PostgreSQL %d, which cannot be downgraded and keeps running; set it back", specMajor, recorded.major)
	case recorded.major != 0 && specMajor > recorded.major:
		return recorded, nil // Until the data is upgraded.
	case specImage != "" && specImage != recorded.name:
		return image{name: specImage}, nil
	case recorded.name != "":
		return recorded, nil
	case cmp.Or(specMajor, defaultMajor) == 17:
		return image{name: defaults.Postgres17, major: 17}, nil
	}
	return image{name: defaults.Postgres18, major: 18}, nil
}

// chooseImage settles what the server's pods run.
func (r *reconciler) chooseImage(s *server) (err error) {
	s.dataImage = recordedImage(s)
	if s.Upgrade.Phase == contract.UpgradeDone {
		s.dataImage = image{name: s.Upgrade.Image, major: s.Upgrade.To}
	}
	s.image, err = r.images.choose(s.Spec.Image, cmp.Or(s.Spec.Version, restoredMajor(s)), cmp.Or(s.dataImage, s.restore.image))
	if s.dataImage.major == 0 && s.image.major != 0 {
		s.dataImage = s.image
	}
	return err
}
