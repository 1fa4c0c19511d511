variables {
  replicas = 3
}

run "passes" {
  assert {
    condition     = terraform_data.cluster.output == 3
    error_message = "The replicas were not kept."
  }
}

run "fails" {
  assert {
    condition     = terraform_data.cluster.output == 5
    error_message = "There are too few replicas."
  }
}
