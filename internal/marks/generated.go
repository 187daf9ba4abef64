package marks

// GeneratedType is the type of the Secrets in which keyferry keeps generated values.
const GeneratedType = "keyferry.io/generated"

// LeaseFinalizer holds an ExternalSecret or PushSecret until its credentials are revoked.
const LeaseFinalizer = "keyferry.io/revoke-leases"
