package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

type ssmCall[In, Out any] func(context.Context, *In, ...func(*ssm.Options)) (*Out, error)

// parameterClient holds the few calls that we make. If the SDK's client could be reached from an interface,
// the linker would keep all of Systems Manager, which is 4 MB, since templates call methods by name.
type parameterClient struct {
	GetParameter           ssmCall[ssm.GetParameterInput, ssm.GetParameterOutput]
	GetParameters          ssmCall[ssm.GetParametersInput, ssm.GetParametersOutput]
	PutParameter           ssmCall[ssm.PutParameterInput, ssm.PutParameterOutput]
	DeleteParameter        ssmCall[ssm.DeleteParameterInput, ssm.DeleteParameterOutput]
	ListTagsForResource    ssmCall[ssm.ListTagsForResourceInput, ssm.ListTagsForResourceOutput]
	AddTagsToResource      ssmCall[ssm.AddTagsToResourceInput, ssm.AddTagsToResourceOutput]
	RemoveTagsFromResource ssmCall[ssm.RemoveTagsFromResourceInput, ssm.RemoveTagsFromResourceOutput]

	// The SDK's paginators want these as methods.
	byPath   ssmCall[ssm.GetParametersByPathInput, ssm.GetParametersByPathOutput]
	describe ssmCall[ssm.DescribeParametersInput, ssm.DescribeParametersOutput]
	history  ssmCall[ssm.GetParameterHistoryInput, ssm.GetParameterHistoryOutput]
}

func narrow(whole *ssm.Client) *parameterClient {
	return &parameterClient{
		GetParameter: whole.GetParameter, GetParameters: whole.GetParameters, PutParameter: whole.PutParameter,
		DeleteParameter: whole.DeleteParameter, ListTagsForResource: whole.ListTagsForResource,
		AddTagsToResource: whole.AddTagsToResource, RemoveTagsFromResource: whole.RemoveTagsFromResource,
		byPath: whole.GetParametersByPath, describe: whole.DescribeParameters, history: whole.GetParameterHistory,
	}
}

func (c *parameterClient) GetParametersByPath(
	ctx context.Context, request *ssm.GetParametersByPathInput, options ...func(*ssm.Options),
) (*ssm.GetParametersByPathOutput, error) {
	return c.byPath(ctx, request, options...)
}

func (c *parameterClient) DescribeParameters(
	ctx context.Context, request *ssm.DescribeParametersInput, options ...func(*ssm.Options),
) (*ssm.DescribeParametersOutput, error) {
	return c.describe(ctx, request, options...)
}

func (c *parameterClient) GetParameterHistory(
	ctx context.Context, request *ssm.GetParameterHistoryInput, options ...func(*ssm.Options),
) (*ssm.GetParameterHistoryOutput, error) {
	return c.history(ctx, request, options...)
}
