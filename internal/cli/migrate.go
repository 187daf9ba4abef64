package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/keyferry/keyferry/internal/cli/migrate"
)

type migrateFlags struct {
	migrate.Options
	kube  kubeFlags
	files migrate.FileOptions
	apply bool
}

func newMigrateCommand(build Build) *cobra.Command {
	f := &migrateFlags{}
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Take a cluster or manifest files over from External Secrets Operator",
		Long: `Without flags, report what stands between the cluster and keyferry, and change nothing.

With --apply, save the present state to a file, protect and update the CRDs, remove
ESO's webhook configurations and store every object at the current version. It can be
repeated, and stopped at any point.

With -f, rewrite manifest files to v1 in place, keeping comments and layout.`,
		Example: `  keyferry migrate
  keyferry migrate --apply
  keyferry migrate -f clusters/production`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command, build) },
	}
	flags := command.Flags()
	f.kube.bind(flags)
	flags.BoolVar(&f.apply, "apply", false, "change the cluster")
	flags.StringVar(&f.SaveTo, "save-to", "",
		"the new file in which --apply saves what it changes; the default is keyferry-migrate-TIME.jsonl")
	flags.BoolVar(&f.AllowPruning, "allow-pruning", false,
		"go on although objects have fields that keyferry's CRDs lack, and lose those fields")
	flags.StringVar(&f.Class, "controller-class", defaultClass, "the class that keyferry will run with")
	bindOperatorIdentity(flags, &f.OperatorIdentity)
	flags.StringArrayVarP(&f.files.Paths, "filename", "f", nil,
		"a manifest file or folder to rewrite, or - to filter standard input; can be repeated")
	flags.BoolVar(&f.files.DryRun, "dry-run", false, "with -f, only say which files would change")
	return command
}

func (f *migrateFlags) run(command *cobra.Command, build Build) error {
	switch hasFiles := len(f.files.Paths) > 0; {
	case hasFiles && f.apply:
		return errors.New("-f rewrites files and --apply changes the cluster; run them one after the other")
	case hasFiles:
		f.files.Stdin, f.files.Stdout, f.files.Log = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
		f.files.Providers = build.Providers(ProviderFlags{})
		return migrate.Files(f.files)
	case f.files.DryRun && f.apply:
		return errors.New("--dry-run goes with -f; to see what --apply would do, leave both out")
	}
	if err := f.OperatorIdentity.Check(); err != nil {
		return fmt.Errorf("--operator-identity-servers: %w", err)
	}
	config, err := f.kube.config()
	if err != nil {
		return err
	}
	if f.SaveTo == "" {
		f.SaveTo = "keyferry-migrate-" + time.Now().UTC().Format("20060102-150405.000") + ".jsonl"
	}
	f.Providers, f.Out = build.Providers(ProviderFlags{}), command.OutOrStdout()
	f.Generators = build.Generators
	migration, err := migrate.New(config, f.Options)
	if err != nil {
		return err
	}
	fmt.Fprintf(f.Out, "Cluster %s\n\n", config.Host)
	if f.apply {
		return migration.Apply(command.Context())
	}
	return migration.Report(command.Context())
}
