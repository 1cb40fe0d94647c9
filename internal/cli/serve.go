package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
	"github.com/spf13/cobra"

	"rocectl/internal/act/exporter"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cobra.Command {
	var (
		config             exporter.Config
		file               designFlag
		live               liveFlags
		address, webConfig string
	)
	cmd := &cobra.Command{
		Use: "serve", GroupID: groupFix, Short: "Export this host's counters, settings and findings to Prometheus", Args: cobra.NoArgs,
		Long: "Serve Prometheus metrics at /metrics. Every scrape reads counters and link state afresh;\n" +
			"the design and the settings are read and judged once in each --interval. It changes nothing and needs no root.",
		Example: "  rocectl serve -d /etc/rocectl/fabric.yaml\n  rocectl serve --web.listen-address :9791 --web.config.file web.yaml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Interval < 0 || config.Probe.Timeout <= 0 {
				return errors.New("--interval must not be negative, and --timeout must be above 0")
			}
			if err := web.Validate(webConfig); err != nil {
				return fmt.Errorf("%s: %w", webConfig, err)
			}
			if _, _, err := net.SplitHostPort(address); err != nil { // an empty address would mean every interface
				return fmt.Errorf("%q is not an address to listen on: write it as 127.0.0.1:9791 or :9791", address)
			}
			config.Probe.Root, config.Probe.Devices = live.probe.Root, live.devices
			config.Design, config.Version = file.load, buildVersion()
			config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			e, err := exporter.New(cmd.Context(), config)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			defer listener.Close()
			return e.Serve(cmd.Context(), listener, webConfig)
		},
	}
	file.add(cmd)
	live.addRoot(cmd)
	live.addDevices(cmd)
	flags := cmd.Flags()
	flags.StringVar(&address, "web.listen-address", exporter.DefaultAddress, "listen on `ADDRESS`; :9791 is every interface")
	flags.StringVar(&webConfig, "web.config.file", "", "take TLS and basic authentication from `FILE`, in the form that Prometheus's exporters share")
	flags.DurationVar(&config.Interval, "interval", 30*time.Second, "how often to read and judge the settings; 0 does so in every scrape")
	flags.DurationVar(&config.Probe.Timeout, "timeout", exporter.DefaultTimeout, "how long to wait for each device")
	return cmd
}
