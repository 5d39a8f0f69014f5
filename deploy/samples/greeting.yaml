apiVersion: library.windlass.dev/v1
kind: Greeting
metadata: {name: hello-world}
spec: {message: "Hello, World!"}
