provider "aws" {
  max_retries = 2 # the default waits for a random half minute
}
