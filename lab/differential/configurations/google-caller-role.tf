resource "google_pubsub_topic" "orders" {
  name = "orders"
}

resource "google_project_iam_member" "caller" {
  project = local.project
  role    = "roles/pubsub.admin"
  member  = local.caller

  # The wrong way round: a destroy takes the role away while the topic still needs it.
  depends_on = [google_pubsub_topic.orders]
}
