package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

func setMembersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set-members ID,... ID=DIR...",
		Short: "Give stopped fenced nodes a new list of members",
		Long: `Give a stopped fenced node a new list of members, while the others run on. Do it
for every node that stays, joins or leaves, in any order, and start each again:
with the new --peers, or with the old if it leaves. The new members lead once a
majority of the old have taken the list. Several folders may be given at once.

If the new nodes alone are a majority of the list, do theirs first, and add
--prepared for the others.

--force is for a cluster that has lost its majority for good. It is your word that
every old member is stopped, and will not run with the old list again.
See docs/guide/members.md.`,
		Example: `  elect node set-members 1,2,4 2=/var/lib/elect
  elect node set-members 1,2,4 1=data/1 2=data/2 3=data/3 4=data/4`,
		Args: wantArgs(2, math.MaxInt, "give the new members and the folders, as in: elect node set-members 1,2 1=data/1 2=data/2"),
	}
	floor := cmd.Flags().Uint64("term", 0, "make all later tokens higher than `TERM`")
	prepared := cmd.Flags().Bool("prepared", false, "every new node has its folder from set-members")
	force := cmd.Flags().Bool("force", false, "do not wait for the old members, which must all be stopped")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		members, folders, err := parseMembers(args[0], args[1:])
		if err != nil {
			return err
		}
		set := node.SetMembers
		if *force {
			set = node.ForceMembers
		} else if *prepared {
			set = node.SetPreparedMembers
		}
		term, err := set(members, folders, *floor)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "The folders of %v are now for the members %v, at term %d.\n", slices.Sorted(maps.Keys(folders)), members, term)
		for _, id := range slices.Sorted(maps.Keys(folders)) {
			if slices.Contains(members, id) {
				fmt.Fprintf(out, "Start node %d with the new --peers.\n", id)
			} else if !*force {
				fmt.Fprintf(out, "Start node %d with its old --peers. It exits once the change is complete.\n", id)
			}
		}
		return nil
	}
	return cmd
}

func parseMembers(list string, pairs []string) (members []spec.ID, folders map[spec.ID]string, err error) {
	for text := range strings.SplitSeq(list, ",") {
		id, err := parseNodeID(text)
		if err != nil {
			return nil, nil, fmt.Errorf("the new members: %w", err)
		}
		members = append(members, id)
	}
	folders = map[spec.ID]string{}
	for _, pair := range pairs {
		text, dir, _ := strings.Cut(pair, "=")
		id, err := parseNodeID(text)
		if err != nil || dir == "" {
			return nil, nil, fmt.Errorf("%.80q is not ID=DIR", pair)
		} else if folders[id] != "" || slices.Contains(slices.Collect(maps.Values(folders)), dir) {
			return nil, nil, fmt.Errorf("%.80q repeats an id or a folder", pair)
		}
		folders[id] = dir
	}
	return members, folders, nil
}
