package gcp

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Project is a Google Cloud project, and the test's back door into it. Its methods
// take a secret's id, or LOCATION/ID for a regional one, and count as no call.
type Project struct {
	ID, Number string

	server   *Server
	secrets  map[string]*secret
	calls    map[string]int
	hooks    []*Hook
	lagging  bool
	pageSize int
}

// Version is a version as the back door shows it.
type Version struct {
	Payload string
	State   pb.SecretVersion_State
}

// The states of a Version.
const (
	Enabled   = pb.SecretVersion_ENABLED
	Disabled  = pb.SecretVersion_DISABLED
	Destroyed = pb.SecretVersion_DESTROYED
)

func (p *Project) lock() (unlock func()) {
	p.server.mu.Lock()
	return p.server.mu.Unlock
}

func (p *Project) nameOf(id string) string {
	if location, bare, regional := strings.Cut(id, "/"); regional {
		return p.canonical(name{location: location, secret: bare})
	}
	return p.canonical(name{secret: id})
}

// Put creates a secret if it is absent, and adds a version for each payload.
func (p *Project) Put(id string, payloads ...string) {
	defer p.lock()()
	found := p.secrets[p.nameOf(id)]
	if found == nil {
		automatic := &pb.Replication{Replication: &pb.Replication_Automatic_{Automatic: &pb.Replication_Automatic{}}}
		found = p.create(p.nameOf(id), &pb.Secret{Replication: automatic})
	}
	for _, payload := range payloads {
		p.add(found, []byte(payload))
	}
}

// Edit changes the metadata of a secret that exists.
func (p *Project) Edit(id string, edit func(*pb.Secret)) {
	defer p.lock()()
	found := p.secrets[p.nameOf(id)]
	edit(found.Secret)
	found.Etag = p.server.etag()
}

// SetState changes the state of a version that exists.
func (p *Project) SetState(id string, number int, state pb.SecretVersion_State) {
	defer p.lock()()
	p.setState(p.secrets[p.nameOf(id)].versions[number-1], state)
}

// Delete removes a secret.
func (p *Project) Delete(id string) {
	defer p.lock()()
	delete(p.secrets, p.nameOf(id))
}

// Secret returns a secret's metadata, or nil.
func (p *Project) Secret(id string) *pb.Secret {
	defer p.lock()()
	if found := p.secrets[p.nameOf(id)]; found != nil {
		return proto.CloneOf(found.Secret)
	}
	return nil
}

// Versions returns a secret's versions, oldest first.
func (p *Project) Versions(id string) (versions []Version) {
	defer p.lock()()
	if found := p.secrets[p.nameOf(id)]; found != nil {
		for _, v := range found.versions {
			versions = append(versions, Version{string(v.payload), v.State})
		}
	}
	return versions
}

// Calls returns how often each method, such as GetSecret, was called by someone with a valid token.
func (p *Project) Calls() map[string]int {
	defer p.lock()()
	return maps.Clone(p.calls)
}

// SetPageSize caps the pages of listings.
func (p *Project) SetPageSize(size int) {
	defer p.lock()()
	p.pageSize = size
}

// Lag hides new versions from `latest` and from listings until catchUp is called.
func (p *Project) Lag() (catchUp func()) {
	defer p.lock()()
	p.lagging = true
	return func() {
		defer p.lock()()
		p.lagging = false
		for _, found := range p.secrets {
			found.visible = len(found.versions)
		}
	}
}

// Call is a call that a Hook sees.
type Call struct {
	Method, Resource string
	// Caller is the service account's email, or the subject of a federated token.
	Caller string
}

// Hook stands between a client and the service; run carries the call out.
type Hook func(call Call, run func() (proto.Message, error)) (proto.Message, error)

// Intercept passes every call through hook until remove is called.
func (p *Project) Intercept(hook Hook) (remove func()) {
	defer p.lock()()
	p.hooks = append(p.hooks, &hook)
	return func() {
		defer p.lock()()
		p.hooks = slices.DeleteFunc(p.hooks, func(other *Hook) bool { return other == &hook })
	}
}

// Fail answers a method, or all if it is empty, with err until remove is called.
func (p *Project) Fail(method string, err error) (remove func()) {
	return p.Intercept(func(call Call, run func() (proto.Message, error)) (proto.Message, error) {
		if method == "" || call.Method == method {
			return nil, err
		}
		return run()
	})
}

// Deny refuses every call of one caller.
func (p *Project) Deny(caller string) (remove func()) {
	return p.Intercept(func(call Call, run func() (proto.Message, error)) (proto.Message, error) {
		if call.Caller == caller {
			return nil, Refusal("IAM_PERMISSION_DENIED")
		}
		return run()
	})
}

// LoseReply carries out the next call of a method, calls meanwhile if it is set, and answers UNAVAILABLE.
func (p *Project) LoseReply(method string, meanwhile func()) {
	var lost atomic.Bool
	p.Intercept(func(call Call, run func() (proto.Message, error)) (proto.Message, error) {
		reply, err := run()
		if call.Method != method || err != nil || lost.Swap(true) {
			return reply, err
		}
		if meanwhile != nil {
			meanwhile()
		}
		return nil, status.Error(codes.Unavailable, "The connection was reset.")
	})
}

// Refusal is a PERMISSION_DENIED with one of Google's reasons, such as SERVICE_DISABLED.
func Refusal(reason string) error {
	refusal, err := status.New(codes.PermissionDenied, "Permission denied on the resource (or it may not exist).").
		WithDetails(&errdetails.ErrorInfo{Reason: reason, Domain: "googleapis.com"})
	if err != nil {
		return err
	}
	return refusal.Err()
}
