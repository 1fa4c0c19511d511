dependency "mount" {
  config_path = "../mount"
}

inputs = {
  path = "${dependency.mount.outputs.path}/${basename(get_terragrunt_dir())}"
}
