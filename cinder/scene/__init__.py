"""Scene manifests, saved worlds, glTF node trees and the bridge from the ECS to the renderer."""
