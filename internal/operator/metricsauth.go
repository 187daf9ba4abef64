package operator

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/keyferry/keyferry/internal/fault"
)

const (
	reviewTimeout = 10 * time.Second
	// Anyone can send a token, so the reviews that this causes are bounded.
	reviewsPerSecond = 20
)

type filterProvider = func(*rest.Config, *http.Client) (metricsserver.Filter, error)

// serving puts a handler in place of the metrics server's own, behind the guard if there is one.
func serving(handler http.Handler, guard filterProvider) filterProvider {
	return func(config *rest.Config, client *http.Client) (metricsserver.Filter, error) {
		if guard == nil {
			return func(logr.Logger, http.Handler) (http.Handler, error) { return handler, nil }, nil
		}
		filter, err := guard(config, client)
		return func(logger logr.Logger, _ http.Handler) (http.Handler, error) { return filter(logger, handler) }, err
	}
}

// MetricsAuth is a filter that lets through only those whom the cluster allows to get the path.
// controller-runtime has one too, but that would link in k8s.io/apiserver.
func MetricsAuth(config *rest.Config, client *http.Client) (metricsserver.Filter, error) {
	tokens, err := authenticationclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	access, err := authorizationclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	reviews := reviewer{
		tokens: tokens.TokenReviews(), access: access.SubjectAccessReviews(),
		limit: rate.NewLimiter(reviewsPerSecond, reviewsPerSecond),
	}
	return func(logger logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			status, err := reviews.review(request)
			if err != nil {
				logger.Error(fault.FromKubernetes(err),
					"could not check who asks for metrics; the operator needs the ClusterRole system:auth-delegator")
			}
			if status != http.StatusOK {
				http.Error(reply, http.StatusText(status), status)
				return
			}
			next.ServeHTTP(reply, request)
		}), nil
	}, nil
}

type reviewer struct {
	tokens authenticationclient.TokenReviewInterface
	access authorizationclient.SubjectAccessReviewInterface
	limit  *rate.Limiter
}

// review returns the HTTP status that a request deserves.
func (r reviewer) review(request *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	if !r.limit.Allow() {
		return http.StatusTooManyRequests, nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), reviewTimeout)
	defer cancel()
	identity, err := r.tokens.Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User:   user.Username,
		UID:    user.UID,
		Groups: user.Groups,
		Extra:  map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{
			Path: request.URL.Path, Verb: strings.ToLower(request.Method),
		},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	answer, err := r.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !answer.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
