package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

const largestPage = 1000

// allPages returns the items of all the pages of a list.
func allPages[P interface{ GetNextPageToken() string }, T any](
	fetch func(token string) (P, error), items func(P) []T,
) (all []T, err error) {
	for token, more := "", true; more; more = token != "" {
		page, err := fetch(token)
		if err != nil {
			return nil, err
		}
		all, token = append(all, items(page)...), page.GetNextPageToken()
	}
	return all, nil
}

// firstPages returns so many items of a list, or all for 0, and the token of the rest.
func firstPages[P interface{ GetNextPageToken() string }, T any](
	limit uint, fetch func(size int32, token string) (P, error), items func(P) []T,
) (some []T, rest string, err error) {
	for {
		size := uint(largestPage)
		if limit > 0 {
			size = min(limit-uint(len(some)), size)
		}
		page, err := fetch(int32(size), rest)
		if err != nil {
			return nil, "", err
		}
		some, rest = append(some, items(page)...), page.GetNextPageToken()
		if rest == "" || limit > 0 && uint(len(some)) >= limit {
			return some, rest, nil
		}
	}
}

// mentionMore tells of what first left out.
func mentionMore(cmd *cobra.Command, rest string) {
	if rest != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "There are more; --limit 0 lists them all.")
	}
}
