# The image of every component. The context is a folder of static programs that tools/image has built.
FROM scratch
COPY . /
USER 65532:65532
