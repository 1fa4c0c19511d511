provider "google" {
  # In the default universe the provider asks Google's own userinfo address who the caller is.
  universe_domain = "google.test"
}

locals {
  project = "lab-project"
  caller  = "serviceAccount:deployer@${local.project}.iam.gserviceaccount.com"
}
