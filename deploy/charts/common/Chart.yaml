apiVersion: v2
name: common
description: Templates that every Windlass chart shares. Each chart links this folder as charts/common.
type: library
version: 0.1.0
