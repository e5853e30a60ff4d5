package gateway

import (
	"errors"
	"fmt"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A method is one door: what its descriptor says, and the kernel's code for it.
type method struct {
	name          string // as gRPC writes it: /package.Service/Method
	access        cellwardv1.Access
	grant         token.Grant // empty if the door is open, or for leases
	post          string      // its REST path, if it is a POST
	paged         bool        // it gives a page of a list
	input, output protoreflect.MessageType

	overload overloadGate

	service any
	unary   grpc.MethodHandler // exactly one of these is set
	stream  grpc.StreamHandler
}

func (m *method) open() bool { return m.access == cellwardv1.Access_ACCESS_OPEN }

var grants = map[cellwardv1.Access]token.Grant{
	cellwardv1.Access_ACCESS_OPEN:     "",
	cellwardv1.Access_ACCESS_LEASE:    "",
	cellwardv1.Access_ACCESS_RETRIEVE: token.Retrieve,
	cellwardv1.Access_ACCESS_WRITE:    token.Write,
	cellwardv1.Access_ACCESS_TOOLS:    token.Write,
	cellwardv1.Access_ACCESS_GOVERN:   token.Govern,
}

// A methodTable is every door. The kernel's handlers are reached only through
// it, so no way in can skip the checks.
type methodTable struct {
	services []*grpc.ServiceDesc
	byName   map[string]*method
	err      error
}

func registerMethods(kernel Kernel) (methodTable, error) {
	t := methodTable{byName: make(map[string]*method)}
	kernel.Register(&t)
	return t, t.err
}

// RegisterService implements grpc.ServiceRegistrar.
func (t *methodTable) RegisterService(desc *grpc.ServiceDesc, service any) {
	t.services = append(t.services, desc)
	for _, d := range desc.Methods {
		t.err = errors.Join(t.err, t.add(desc.ServiceName, d.MethodName, &method{service: service, unary: d.Handler}))
	}
	for _, d := range desc.Streams {
		t.err = errors.Join(t.err, t.add(desc.ServiceName, d.StreamName, &method{service: service, stream: d.Handler}))
	}
}

func methodName(service, name string) string { return "/" + service + "/" + name }

func (t *methodTable) add(service, name string, m *method) error {
	m.name = methodName(service, name)
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + name))
	if err != nil {
		return fmt.Errorf("describe %s: %w", m.name, err)
	}
	desc := found.(protoreflect.MethodDescriptor)
	var declared bool
	m.access = proto.GetExtension(desc.Options(), cellwardv1.E_Access).(cellwardv1.Access)
	m.grant, declared = grants[m.access]
	if !declared {
		return fmt.Errorf("%s does not declare its access", m.name)
	}
	m.post = proto.GetExtension(desc.Options(), annotations.E_Http).(*annotations.HttpRule).GetPost()
	m.paged = desc.Input().Fields().ByName("page_token") != nil
	if m.input, err = protoregistry.GlobalTypes.FindMessageByName(desc.Input().FullName()); err != nil {
		return err
	}
	if m.output, err = protoregistry.GlobalTypes.FindMessageByName(desc.Output().FullName()); err != nil {
		return err
	}
	t.byName[m.name] = m
	return nil
}

// serveOn registers every door with a gRPC server, under other handlers. With
// no stream handler, the streams are left out.
func (t *methodTable) serveOn(
	server *grpc.Server, unary func(*method) grpc.MethodHandler, stream func(*method) grpc.StreamHandler,
) {
	for _, service := range t.services {
		desc := &grpc.ServiceDesc{ServiceName: service.ServiceName, Metadata: service.Metadata}
		for _, d := range service.Methods {
			d.Handler = unary(t.byName[methodName(service.ServiceName, d.MethodName)])
			desc.Methods = append(desc.Methods, d)
		}
		for _, d := range service.Streams {
			if stream != nil {
				d.Handler = stream(t.byName[methodName(service.ServiceName, d.StreamName)])
				desc.Streams = append(desc.Streams, d)
			}
		}
		server.RegisterService(desc, nil)
	}
}
