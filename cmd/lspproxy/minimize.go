package main

import "github.com/spf13/cobra"

func newMinimizeCommand() *cobra.Command { return &cobra.Command{Use: "minimize", Hidden: true} }
