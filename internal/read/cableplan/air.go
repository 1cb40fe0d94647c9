package cableplan

import (
	"errors"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// parseAir reads an NVIDIA Air export. Its links are under "content", or at the top when that was saved alone.
func parseAir(b *block.Block) ([]*fabric.Cable, error) {
	if !slices.ContainsFunc(b.Lines, func(l block.Line) bool { return strings.Contains(l.Text, `"nodes"`) }) {
		return nil, errNoPlan
	}
	content, err := b.JSON()
	isAir := content.Get("content", "nodes") != nil
	if isAir {
		content = content.Get("content")
	}
	links := content.Get("links").All()
	if !isAir && !slices.ContainsFunc(links, func(link *block.Node) bool { return link.Array && airEnd(link, 0).Port != "" }) {
		return nil, errNoPlan
	}
	if fault, ok := errors.AsType[*block.JSONError](err); ok {
		return nil, &lineError{fault.Line.Number, fault.Reason}
	}
	var cables []*fabric.Cable
	for _, link := range links {
		if !link.Array || len(link.Children) != 2 {
			return nil, &lineError{link.Number, "a link must be a list of two ends"}
		}
		if link.Children[0].Value != "" || link.Children[1].Value != "" { // "outbound" or "unconnected"
			continue
		}
		cable, err := newCable(b, link.Number, airEnd(link, 0), airEnd(link, 1))
		if err != nil {
			return nil, err
		}
		cables = append(cables, cable)
	}
	return cables, nil
}

func airEnd(link *block.Node, side int) fabric.Place {
	if side >= len(link.Children) {
		return fabric.Place{}
	}
	end := link.Children[side]
	return fabric.Place{Device: end.Get("node").Text(), Port: end.Get("interface").Text()}
}
