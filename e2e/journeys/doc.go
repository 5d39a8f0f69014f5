// Package journeys follows a user through each kind, on the cluster that has every component installed.
package journeys
