package intake

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
)

var (
	errNotRegular = errors.New("it is a pipe, socket or device, which is read only when named as an argument")
	errLinked     = errors.New("it links to a folder that is read already, or to one above")
)

// walker lists one evidence folder.
type walker struct {
	*loader
	arg    *argument
	fsys   fs.FS
	prefix string        // of origins
	seen   []fs.FileInfo // the folders entered, so that links cannot lead round in a circle
	links  []string      // to folders, which wait until every real folder has been entered
}

func (l *loader) addFolder(arg *argument, fsys fs.FS, prefix string) {
	w := &walker{loader: l, arg: arg, fsys: fsys, prefix: prefix}
	w.enter(".")
	for i := 0; i < len(w.links); i++ { //nolint:intrange // entering a folder adds its links
		if w.leadsBack(w.links[i]) {
			w.refuse(w.links[i], errLinked)
		} else {
			w.enter(w.links[i])
		}
	}
}

func (w *walker) leadsBack(link string) bool {
	if target, err := fs.ReadLink(w.fsys, link); err == nil && (target == "/" || path.Base(target) == "..") {
		return true
	}
	info, err := fs.Stat(w.fsys, link)
	return err == nil && slices.ContainsFunc(w.seen, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) })
}

func (w *walker) enter(folder string) {
	if info, err := fs.Stat(w.fsys, folder); err == nil {
		w.seen = append(w.seen, info)
	}
	entries, err := fs.ReadDir(w.fsys, folder)
	if err != nil {
		w.refuse(folder, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return fabric.CompareNames(a.Name(), b.Name()) })
	for _, entry := range entries {
		if name := path.Join(folder, entry.Name()); !isClutter(name) && w.ctx.Err() == nil {
			w.visit(name, entry.Type()&fs.ModeSymlink != 0)
		}
	}
}

func (w *walker) visit(name string, isLink bool) {
	switch info, err := fs.Stat(w.fsys, name); {
	case err != nil:
		w.refuse(name, err)
	case info.IsDir() && isLink:
		w.links = append(w.links, name)
	case info.IsDir() && len(w.links) > 0 && w.leadsBack(name): // met again below a link
		w.refuse(name, errLinked)
	case info.IsDir():
		w.enter(name)
	case !info.Mode().IsRegular():
		w.refuse(name, errNotRegular)
	default:
		w.addStream(w.arg, w.locate(name), func() (io.ReadCloser, error) { return w.fsys.Open(name) })
	}
}

func (w *walker) locate(name string) location { return location{path.Join(w.prefix, name), name} }

func (w *walker) refuse(name string, err error) {
	files := refused(w.locate(name), err)
	w.arg.found = append(w.arg.found, &files)
}

// isClutter reports whether a file was left by version control or a desktop, not put there as evidence.
func isClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == ".git" || part == ".DS_Store" || part == "__MACOSX" || strings.HasPrefix(part, "._") {
			return true
		}
	}
	return false
}
